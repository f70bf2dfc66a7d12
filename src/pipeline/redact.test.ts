import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../core/redaction/redactor.ts";
import { isWordLike } from "../core/redaction/words.ts";
import { excerpt } from "./excerpt.ts";

const SECRET = "p@ss/w0rd +é\"<x>&'~*?>>>9Qz";
const secrets = fc.string({ unit: "grapheme-ascii", minLength: 12, maxLength: 200 }).map((text) => `k${text}7`);

function knowing(...values: string[]) {
  const redactor = new Redactor();
  for (const value of values) redactor.given(value, "db");
  return redactor.of("ann", "db");
}

test.each([
  ["itself", SECRET],
  ["JSON", JSON.stringify(SECRET).slice(1, -1)],
  ["JSON in JSON", JSON.stringify(JSON.stringify(SECRET)).slice(3, -3)],
  ["Python's JSON", String.raw`p@ss/w0rd +\u00e9\"<x>&'~*?>>>9Qz`],
  ["a URL component", encodeURIComponent(SECRET)],
  ["a URL", encodeURI(SECRET)],
  ["a form", new URLSearchParams({ v: SECRET }).toString().slice(2)],
  ["HTML", "p@ss/w0rd +é&quot;&lt;x&gt;&amp;&#x27;~*?&gt;&gt;&gt;9Qz"],
  ["JavaScript's escape", escape(SECRET)],
  ["a URL with every byte escaped", Buffer.from(SECRET).toString("hex").replace(/../g, "%$&")],
  ["a URL in a URL", encodeURIComponent(encodeURIComponent(SECRET))],
  ["base64 in a URL", encodeURIComponent(Buffer.from(SECRET).toString("base64"))],
  ["JSON in a URL", encodeURIComponent(JSON.stringify(SECRET).slice(1, -1))],
  [".NET's JSON", String.raw`p@ss/w0rd \u002B\u00E9\u0022\u003Cx\u003E\u0026\u0027~*?\u003E\u003E\u003E9Qz`],
  ["Go's HTML", "p@ss/w0rd &#43;é&#34;&lt;x&gt;&amp;&#39;~*?&gt;&gt;&gt;9Qz"],
  ["hex", Buffer.from(SECRET).toString("hex").toUpperCase()],
  ["base64", Buffer.from(SECRET).toString("base64")],
  ["base64url", Buffer.from(SECRET).toString("base64url")],
])("a secret written as %s is taken out whole", (_form, text) => {
  expect(knowing(SECRET).known(`a ${text} b`)).toBe("a [redacted] b");
});

test("a secret is found anywhere in a base64 blob, with or without line breaks", () => {
  const bytes = fc.uint8Array({ maxLength: 150 });
  const encodings = [
    (blob) => blob.toString("base64"),
    (blob) => blob.toString("base64url"),
    (blob) => blob.toString("base64").replace(/.{76}/g, "$&\r\n"),
    (blob) => blob.toString("base64").replace(/.{64}/g, "$&\\n"),
  ];
  fc.assert(
    fc.property(secrets, bytes, bytes, fc.constantFrom(...encodings), (secret, before, after, encode) => {
      const clean = knowing(secret).known(encode(Buffer.concat([before, Buffer.from(secret), after])));
      const left = clean.replaceAll("[redacted]", "").replace(/[\s=]|\\n/g, "");
      expect(left.length).toBeLessThanOrEqual(Math.ceil(((before.length + after.length) * 4) / 3) + 2);
    }),
  );
});

test("a value that holds no secret is returned as it is", () => {
  const redactor = knowing(SECRET, "postgres", "summer", "12345678", "short");
  fc.assert(fc.property(fc.jsonValue(), (value) => void expect(redactor.known(value)).toBe(value)));
  const prose = "postgres in midsummer, order 9123456780, in short";
  expect(redactor.known(prose)).toBe(prose);
  expect(redactor.known(["pw=summer;", String.raw`x\nsummer`, 12345678])).toEqual([
    "pw=[redacted];",
    String.raw`x\n[redacted]`,
    "[redacted]",
  ]);
});

test("whichever characters are escaped, only the secret goes", () => {
  const escapes = [
    (code) => String.fromCharCode(code),
    (code) => `%${code.toString(16)}`,
    (code) => `\\u00${code.toString(16)}`,
    (code) => `&#${code};`,
  ];
  const secret = "wJalr/K7MD+ENG=bPx";
  const choices = fc.array(fc.constantFrom(...escapes), { minLength: secret.length, maxLength: secret.length });
  const around = "%20&#x1F600; \\u00e9 100% ";
  fc.assert(
    fc.property(choices, (chosen) => {
      const written = chosen.map((write, index) => write(secret.charCodeAt(index))).join("");
      expect(knowing(secret).known(around + written + around)).toBe(`${around}[redacted]${around}`);
    }),
  );
});

test("a secret is found wherever it falls among the parts of a long text", () => {
  const redactor = knowing(SECRET);
  const written = encodeURIComponent(encodeURIComponent(SECRET));
  for (let before = 250_000 - written.length - 1; before <= 250_001; before += 7) {
    const clean = redactor.known(`${" ".repeat(before)}${written} ${".".repeat(300_000)}`);
    expect([clean.indexOf("[redacted] ."), clean.length]).toEqual([before, before + 300_011]);
  }
});

test("an ordinary word in a secret, such as a password that is also the user, is not blanked", () => {
  expect(knowing("postgres://orders:orders@localhost/shop").known("FROM orders")).toBe("FROM orders");
  expect(knowing("postgres://app:orders@localhost/shop").known("pw orders")).toBe("pw [redacted]");
  expect(knowing("https://a.test/?token=enabled").known("It is enabled")).toBe("It is enabled");
});

test("overlapping secrets, and secrets as keys, leave nothing and lose no field", () => {
  const redactor = knowing("abcdef-123456", "123456-uvwxyz");
  expect(redactor.known("abcdef-123456-uvwxyz")).toBe("[redacted]");
  expect(redactor.known({ "abcdef-123456": 1, "123456-uvwxyz": 2 })).toEqual({ "[redacted]": 1, "[redacted] 1": 2 });
});

test("binary content keeps its length and its other bytes", () => {
  const image = (middle: string) => ({
    type: "image",
    data: Buffer.concat([Buffer.of(0x89, 0xff), Buffer.from(middle), Buffer.of(0, 0xfe)]).toString("base64"),
  });
  expect(knowing(SECRET).known(image(SECRET))).toEqual(image("spine-".padEnd(Buffer.byteLength(SECRET), "*")));
});

test.each([
  ["postgres://app:s3cr%40t-77@db.example.com/shop", "s3cr@t-77", "db.example.com"],
  ["Server=db;User Id=app;Password=Zk39xq-a;", "Zk39xq-a", "Server=db"],
  ["Bearer abc123def456", "abc123def456", "Bearer"],
  ['{"type": "service_account", "client_secret": "9f8e7d6c5b"}', "9f8e7d6c5b", "service_account"],
  [
    "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END KEY-----",
    "MIIEvQIBADANBgkqhkiG9w0BAQEF",
    "-----END KEY-----",
  ],
])("of %s the secret part is taken out, and the ordinary part is not", (value, secret, ordinary) => {
  expect(knowing(value).known([secret, ordinary])).toEqual(["[redacted]", ordinary]);
});

const RANDOM = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5";

test.each([
  `use ghp_${RANDOM}`,
  `use sk-ant-api03-${RANDOM}`,
  `Authorization: Bearer ${RANDOM}`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${RANDOM}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${RANDOM}`,
  `redis://:${RANDOM}@cache`,
  `https://example.com/?access_token=${RANDOM}&page=2`,
  `DB_PASSWORD='two ${RANDOM}'`,
  `api_key: ${RANDOM}`,
  JSON.stringify({ apiKey: `a"${RANDOM}` }),
  JSON.stringify({ body: JSON.stringify({ password: `a"${RANDOM}` }) }),
  `ghs_1234567_eyJhbGciOiJFUzI1NiJ9.eyJpc3MiOiJnaXRodWIifQ.${RANDOM}`,
  JSON.stringify(`first\nghp_${RANDOM}`),
  `https://hooks.slack.com/services/T0123/B0123/${RANDOM}`,
  `-ghs_Iv1.0a1b2c_eyJhbGciOiJFUzI1NiJ9.eyJpc3MiOiJnaXRodWIifQ.${RANDOM}`,
  `https://${RANDOM}:x-oauth-basic@example.com/a.git`,
  `MAPS_API=${RANDOM}`,
  `export OPENAI="${RANDOM}"`,
  `https://api.telegram.org/bot123456789:AA${RANDOM.slice(3)}/getMe`,
  // These are known only to the rules of Gitleaks.
  `use pnu_${RANDOM},`,
  JSON.stringify(`first\nico-${RANDOM.slice(4)}`),
  `(abc8Q~${RANDOM.slice(2)})`,
  { WEATHER_APPID: RANDOM },
  { STRIPE_KEY: RANDOM },
  { env: [{ name: "DB_PASS", value: RANDOM }] },
  { credentials: { value: RANDOM } },
  { [`ghp_${RANDOM}`]: true },
])("history drops what the vault never saw: %j", (value) => {
  expect(excerpt({ value }, new Redactor())).not.toContain(RANDOM.slice(-12));
});

const FILES = [
  "DB_PASS=§",
  "A=1\r\nMYSQL_PWD=§\r\nB=2",
  "export STRIPE_KEY='§'",
  "SECRET_KEY_BASE=§",
  "DB_PASSWORD_OLD=a;b&c §",
  "# SMTP_PW=§",
  "    12\tREDIS_AUTH=§",
  "db:\n  password: §\n  port: 5432",
  "db:\n  password: two §",
  "db:\n  private_key: |\n    first\n    §\n  port: 5432",
  "db: { user: app, password: § }",
  "environment:\n  - POSTGRES_PASSWORD=§",
  "- name: DB_PASS\n  value: §",
  "[default]\naws_secret_access_key = §",
  "spring.datasource.password=§",
  'dbPassword := "§"',
  "'password' => '§',",
  "define('DB_PASSWORD', '§');",
  "<password>§</password>",
  '<add key="ApiKey" value="§" />',
  "Server=db;Pwd=§;Database=shop",
  "mysql --password § shop",
  "ENV API_TOKEN §",
  "//registry.example.com/:_authToken=§",
  "DBPASS=§",
  "PASSWORD2=§",
  'A=1\nDB_PASSWORD="first\n§"\nB=2',
  'password = """\n§\n"""',
  "db:\n  password:\n    §\n  port: 5432",
  "kind: Secret\ndata:\n  first: YQ==\n  second: §\ntype: Opaque",
  "| Password | § |",
  "Private-Lines: 2\nAAAA\n§\nPrivate-MAC: 00",
  "machine example.com\n  login ann\n  password §",
  "localhost:5432:shop:app:§",
  "port 6379\nrequirepass §",
  "mysql -u root -p§ shop",
  "curl -u ann:§ https://example.com",
  "CREATE USER app WITH PASSWORD '§'",
  "postgres://app:a/§@db/shop",
];

test.each(FILES)("history drops the value in %j, also where the file is inside JSON", (file) => {
  for (const value of ["sesameopen", RANDOM]) {
    const text = file.replace("§", value);
    expect(excerpt([text, JSON.stringify({ text })], new Redactor())).not.toContain(value);
  }
});

test("what stands beside a dropped value stays", () => {
  const text = "HOST=db\nDB_PASS=sesame\nPORT=5432\ndb:\n  password: sesame\n  user: app";
  const kept = text.replaceAll("sesame", "[redacted]");
  expect(new Redactor().forStorage(text)).toBe(kept);
  expect(new Redactor().forStorage(JSON.stringify(text))).toBe(JSON.stringify(kept));
});

test.each([
  "analytics",
  "123456",
  "Summer",
  "infrastructure",
  "Überblick",
  "my-project",
  "shop_db",
  "my_app_db",
  "2024-01-15",
])("%s is hidden only in what comes from a server that was given it", (word) => {
  const redactor = new Redactor();
  redactor.learn(word, "owner");
  redactor.given(word, "db");
  const seen = [redactor, redactor.of("owner"), redactor.of("owner", "files"), redactor.of("ann", "db")];
  expect(seen.map((one) => one.known(`a ${word}`))).toEqual([...Array(3).fill(`a ${word}`), "a [redacted]"]);
});

test("a key of 16 random letters is hardly ever taken for a word", () => {
  const keys = fc.sample(
    fc.noBias(fc.array(fc.integer({ min: 97, max: 122 }), { minLength: 16, maxLength: 16 })),
    2000,
  );
  expect(keys.filter((codes) => isWordLike(String.fromCharCode(...codes))).length).toBeLessThan(10);
});

test("a user's key is hidden from others only where a server that they share has it", () => {
  const redactor = new Redactor();
  redactor.learn(RANDOM, "ann");
  redactor.given(RANDOM, "own", "ann");
  redactor.given(RANDOM, "shared");
  const hides = (user, server?) => redactor.of(user, server).known(RANDOM) !== RANDOM;
  expect([hides("ann"), hides(undefined), hides("bo", "shared")]).toEqual([true, true, true]);
  expect([hides("bo"), hides("bo", "own")]).toEqual([false, false]);
});

test.each([
  "SORT_KEY=created_at\nMAX_TOKENS=4096\nAUTH_ENABLED=true\nKEY_FILE=./keys/app.pem",
  "interface User {\n  password: string;\n  token: string | undefined;\n}",
  "token = read_token(path)",
  '{"tough-cookie": "^6.0.0"}',
  '{"key": "PROJ-123", "author": "Ann Lee", "passed": "all of them", "design": "flat"}',
  "password:\n  min_length: 12",
  '["token", "other"]',
  "The token: it expires soon, and the password is not a secret.",
  "Basic authentication and Bearer authentication-scheme notes",
  "task-1234567890-abcdefghij-klmnop sk-learn-is-a-library-for-python",
  '{"max_tokens": 100, "credential_type": "api_key"}',
  "https://example.com:8080/a@b postgres://db:5432/shop?user=a@b",
  "GIT_COMMIT=0f3a9c1e7b5d2468ace013579bdf8642ace01357\nMAPS_API=v1beta2-preview",
  "commit 0f3a9c1e7b5d2468ace013579bdf8642ace01357 of 0f3a9c1e-7b5d-2468-ace0-13579bdf8642",
  'mysql -p shop\nsecret = ""\nname = "app"',
])("history keeps ordinary text: %s", (text) => {
  expect(new Redactor().forStorage(text)).toBe(text);
});

test("a cut leaves no part of a secret, however long", () => {
  const long = Array.from({ length: 3000 }, (_, index) => `Q${index}`).join("~");
  const kept = excerpt({ text: `${"-".repeat(1990)}${long}`, twice: long.repeat(9) }, knowing(long));
  expect(kept).not.toMatch(/Q\d/);
});
