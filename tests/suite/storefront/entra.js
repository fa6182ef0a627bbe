// A fake of Microsoft Entra's multi-tenant endpoint. The code holds the ID token's extra claims.
import { generateKeyPairSync, sign } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const port = process.argv[2];
const origin = `http://127.0.0.1:${port}`;
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const encodeJson = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

function signIdToken(claims) {
  const now = Math.floor(Date.now() / 1000);
  const defaults = { iss: `${origin}/tenant-1/v2.0`, tid: "tenant-1", aud: "storefront", sub: "1" };
  const payload = encodeJson({ ...defaults, iat: now, exp: now + 600, ...claims });
  const body = `${encodeJson({ alg: "RS256", kid: "1" })}.${payload}`;
  return `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
}

const routes = {
  "/common/v2.0/.well-known/openid-configuration": () => ({
    issuer: `${origin}/{tenantid}/v2.0`,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    userinfo_endpoint: `${origin}/userinfo`,
    jwks_uri: `${origin}/keys`,
    response_types_supported: ["code", "id_token", "code id_token", "id_token token"],
    response_modes_supported: ["query", "fragment", "form_post"],
    scopes_supported: ["openid", "profile", "email", "offline_access"],
    subject_types_supported: ["pairwise"],
    id_token_signing_alg_values_supported: ["RS256"],
  }),
  "/keys": () => ({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1", use: "sig" }] }),
  "/userinfo": () => ({ sub: "1", email: "ann@example.com" }),
  "/token": (form) => ({
    token_type: "Bearer",
    access_token: "token",
    id_token: signIdToken(JSON.parse(form.get("code"))),
  }),
};

createServer(async (request, response) => {
  const route = routes[new URL(request.url, origin).pathname];
  const body = route ? route(new URLSearchParams(await text(request))) : {};
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}).listen(port, "127.0.0.1");
