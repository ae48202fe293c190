// Stands in for the package NAME, which is not installed. It takes any call and has any member.
// An HTTP client's calls are really made.
const CLIENTS = ["axios", "cross-fetch", "got", "ky", "needle", "node-fetch", "request", "undici"];
// A loop that waits for a real answer would never end.
let callsLeft = 1000;

function anything(member, defaults) {
  return new Proxy(function () {}, {
    get(target, key) {
      if (key === Symbol.toPrimitive) return () => "";
      if (key === Symbol.iterator) return () => [].values();
      if (key in target || typeof key === "symbol" || key === "then") return target[key];
      return anything(key, defaults);
    },
    construct: () => anything("", defaults),
    apply(_target, _this, args) {
      if (--callsLeft < 0) process.exit(1);
      if (!CLIENTS.includes(NAME)) return anything("", defaults);
      return ["create", "extend", "defaults"].includes(member) ? anything("", args[0]) : send(member, defaults, args);
    },
  });
}

async function send(member, defaults, [first, ...rest]) {
  const hasBody = ["post", "put", "patch"].includes(member);
  const data = hasBody && ["axios", "needle"].includes(NAME) ? { data: rest.shift() } : {};
  const options = { ...defaults, ...(first?.url ? first : { url: first }), ...data, ...rest[0] };
  const url = new URL(options.url, options.baseURL ?? options.prefixUrl);
  for (const pair of new URLSearchParams(options.params ?? options.searchParams)) url.searchParams.append(...pair);
  const content = options.body ?? options.data ?? options.form ?? options.json;
  const body = [Object, Array].includes(content?.constructor) ? JSON.stringify(content) : content;
  const headers = { ...defaults?.headers, ...options.headers };
  const method = options.method ?? (body ? "POST" : "GET");
  const response = await fetch(url, { method, headers, body, duplex: "half" });
  return Object.assign(response, { data: await response.clone().json().catch(() => "") });
}

console.error(`Cannot find module '${NAME}'`);
module.exports = exports = anything("");
