// A real OpenID provider. Any login is its own address, verified unless it starts with "unverified".
import Provider from "oidc-provider";

const [port, callback] = process.argv.slice(2);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    { client_id: "storefront", client_secret: "provider-secret", redirect_uris: [callback] },
  ],
  claims: { openid: ["sub"], email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, login) => ({
    accountId: login,
    claims: () => ({ sub: login, email: login, email_verified: !login.startsWith("unverified") }),
  }),
});
provider.listen(port, "127.0.0.1");
