// Runs inside an agent's Node, through --require, and logs the files that it uses in the format of audit.py.
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const log = fs.openSync(path.join(__dirname, "accesses"), "a");
const logged = new Set();

function note(access, target) {
  if (target instanceof URL && target.protocol === "file:") target = fileURLToPath(target);
  if (typeof target !== "string" || target.includes("\0")) return;
  const record = `${access} ${path.resolve(target)}\0`;
  if (logged.has(record)) return;
  logged.add(record);
  fs.writeSync(log, record);
}

function noteOpen(target, flags) {
  const text = typeof flags === "string" ? flags : "r";
  if (/[wa+]/.test(text)) note("write", target);
  if (/[r+]/.test(text)) note("read", target);
}

const noting = (access) => (target) => note(access, target);
const watchers = {
  open: noteOpen,
  readFile: noting("read"),
  readdir: noting("list"),
  opendir: noting("list"),
  stat: noting("stat"),
  exists: noting("stat"),
  access: noting("stat"),
  writeFile: noting("write"),
  appendFile: noting("write"),
  mkdir: noting("write"),
  rename: (from, to) => note("write", to),
  copyFile: (from, to) => [note("read", from), note("write", to)],
};

for (const [name, watch] of Object.entries(watchers)) {
  for (const [owner, key] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) {
    if (!owner[key]) continue;
    owner[key] = new Proxy(owner[key], {
      apply(original, self, values) {
        watch(...values);
        return Reflect.apply(original, self, values);
      },
    });
  }
}
require("module").syncBuiltinESMExports();
