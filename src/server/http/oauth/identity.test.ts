import { expect, test } from "vitest";
import { configSchema, type SsoSettings } from "../../../core/config/schema.ts";
import { admittedIdentity, type Claims } from "./identity.ts";

const sso = {
  issuer: "unused",
  clientId: "spine",
  allow: { domains: ["acme.example"], emails: ["Gil@partner.example", "hal@gmail.com"] },
};
const settings = configSchema.parse({ sso }).sso as SsoSettings;
const email = "ana@acme.example";

function admitted(idToken: object, ...userinfo: object[]) {
  return admittedIdentity(settings, [{ iss: "https://login.example", sub: "1", ...idToken }, ...userinfo] as Claims);
}

test.each([
  { email, email_verified: "true" },
  { email, xms_edov: true },
  { email, xms_edov: "1" },
  { email, email_verified: true, iss: "https://accounts.google.com", hd: "acme.example" },
  { email: "hal@gmail.com", email_verified: true, iss: "https://accounts.google.com" },
])("%j is let in under its address", (claims) => {
  expect(admitted(claims)).toMatchObject({ name: claims.email, verified: true });
});

test.each([
  [{ email, email_verified: "false" }],
  [{ email, xms_edov: "0" }],
  [{ email, email_verified: true, iss: "https://accounts.google.com" }],
  [{ email: "ana@mail.acme.example", email_verified: true }],
  [{ email: "eve@other.example@acme.example", email_verified: true }],
  [{ email }, { email: "eve@other.example", email_verified: true }],
])("%j is not let in", (idToken, ...userinfo) => {
  expect(() => admitted(idToken, ...userinfo)).toThrow("may not sign in");
});

test("an address that cannot be a user's name lets its holder in under another", () => {
  expect(admitted({ email: "o'brien@acme.example", email_verified: true })).toMatchObject({
    name: expect.stringMatching(/^obrien-\w{6}$/),
    verified: false,
  });
});

test("a private Google account with a work address cannot become the user of that name", () => {
  const claims = { email: "gil@partner.example", email_verified: true, iss: "https://accounts.google.com" };
  expect(admitted(claims)).toMatchObject({ name: expect.stringMatching(/^gil-\w{6}$/), verified: false });
});
