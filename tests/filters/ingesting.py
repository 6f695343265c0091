"""Runs ingest.table alone, and gives what it emitted or why it refused."""

import json


class Reading:
    def __init__(self, sluice, *contents, piped=False, threads=2, **options):
        paths = [sluice.write(f"file{at}", content) for at, content in enumerate(contents)]
        stages = {
            "read": {"filter": "ingest.table", "path": "-" if piped else paths, **options},
            "save": {"filter": "write.table", "from": "read", "path": "rows.jsonl"},
        }
        stdin = contents[0] if piped else None
        done = sluice.run(stages, "--threads", threads, status=None, stdin=stdin)
        self.status = done.returncode
        self.notes = done.stderr
        self.written = (sluice.out / "rows.jsonl").read_bytes() if self.status == 0 else None

    @property
    def rows(self):
        assert self.status == 0, self.notes
        return [json.loads(line) for line in self.written.splitlines()]

    @property
    def refusal(self):
        assert self.status == 2, self.notes
        return self.notes
