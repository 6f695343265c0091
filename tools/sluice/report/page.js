const records = JSON.parse(document.getElementById("records").textContent);
document.querySelector("main").textContent = JSON.stringify(records, null, 2);
