// The server, and who is calling it.

export const caller = {
  secret: sessionStorage.getItem("token"), // a token outlives a reload; the API key does not
  user: null, // whose lists are shown
  onRejected: async () => {},
};

export async function call(method, path, body) {
  const headers = caller.secret ? { Authorization: `Bearer ${caller.secret}` } : {};
  if (body) headers["Content-Type"] = "application/json";
  const sent = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, sent).catch(() => null);
  if (!response) throw new Error("the server cannot be reached");
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401 && caller.secret) await caller.onRejected();
  throw new Error(answer?.error?.message ?? `the server answered with status ${response.status}`);
}

// The id goes in the query, as a path cannot hold one such as "..".
export const ofUser = (what, more) =>
  `users/-/${what}?${new URLSearchParams({ user: caller.user, ...more })}`;
