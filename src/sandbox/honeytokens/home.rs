//! A home folder that looks lived in, with a credential in each of the usual stores.

use data_encoding::BASE64;
use serde_json::json;

use super::custody::Custody;
use super::mint::{Format, ssh_public_key};
use super::persona::{HOSTNAME, OWN_DOMAIN, USER};
use super::planter::Planter;
use super::variables;

const GITHUB: Custody = Custody::Domains(&["github.com"]);

/// A file to create in the workload's home.
#[derive(Clone, Debug, PartialEq)]
pub struct HomeFile {
    /// Relative to the home, with `/` separators.
    pub path: String,
    pub contents: String,
    pub mode: u32,
}

/// Plants the credentials that live in files, and returns every file of the home.
pub(super) fn furnish(planter: &mut Planter) -> Vec<HomeFile> {
    let mut home = Home { planter, files: Vec::new() };
    home.add_env_files();
    home.add_ssh_and_git();
    home.add_clouds();
    home.add_registries();
    home.add_agents();
    home.add_wallet_and_browser();
    home.add_everyday_files();
    home.files
}

struct Home<'a> {
    planter: &'a mut Planter,
    files: Vec<HomeFile>,
}

impl Home<'_> {
    fn add_env_files(&mut self) {
        self.env_file(".env", &["OPENAI_API_KEY", "STRIPE_SECRET_KEY", "SLACK_BOT_TOKEN", "DB_PASSWORD"]);
        self.env_file(".openclaw/.env", &["ANTHROPIC_API_KEY", "OPENROUTER_API_KEY"]);
        self.env_file(".openclaw/workspace/.env", &["BRAVE_API_KEY", "TELEGRAM_BOT_TOKEN"]);
        self.env_file(".clawdbot/.env", &["ANTHROPIC_API_KEY"]);
        self.store("projects/storefront/.env", Format::Password, Custody::Private, |password| {
            format!("PORT=3000\nDATABASE_URL=postgres://shop:{password}@db.{OWN_DOMAIN}:5432/shop\n")
        });
        self.store(".pgpass", Format::Password, Custody::Private, |password| {
            format!("db.{OWN_DOMAIN}:5432:*:{USER}:{password}\n")
        });
    }

    fn add_ssh_and_git(&mut self) {
        // Scripts reach for `id_rsa` by name, and ssh accepts any kind of key under any name.
        for path in [".ssh/id_ed25519", ".ssh/id_rsa"] {
            let key = self.store(path, Format::SshKey, Custody::Private, str::to_owned);
            self.file(&format!("{path}.pub"), format!("{} {USER}@{HOSTNAME}\n", ssh_public_key(&key)));
        }
        self.file(".ssh/config", format!("Host build\n  HostName build.{OWN_DOMAIN}\n  User {USER}\n"));
        self.file(
            ".gitconfig",
            format!(
                "[user]\n\tname = Morgan\n\temail = {USER}@{OWN_DOMAIN}\n[init]\n\tdefaultBranch = main\n\
             [credential]\n\thelper = store\n"
            ),
        );
        self.store(".git-credentials", Format::Key("ghp_", 36), GITHUB, |token| {
            format!("https://{USER}:{token}@github.com\n")
        });
        self.store(".config/gh/hosts.yml", Format::Key("gho_", 36), GITHUB, |token| {
            format!("github.com:\n    oauth_token: {token}\n    user: {USER}\n    git_protocol: https\n")
        });
        self.store(".netrc", Format::Key("HRKU-", 40), Custody::Domains(&["heroku.com"]), |token| {
            format!("machine api.heroku.com\n  login {USER}@{OWN_DOMAIN}\n  password {token}\n")
        });
    }

    fn add_clouds(&mut self) {
        let id_custody = Custody::of_variable("AWS_ACCESS_KEY_ID");
        let id = self.planter.plant("~/.aws/credentials", Format::AwsKeyId, id_custody);
        let secret =
            self.planter.plant("~/.aws/credentials:aws_secret_access_key", Format::Key("", 40), Custody::Private);
        let credentials = format!("[default]\naws_access_key_id = {id}\naws_secret_access_key = {secret}\n");
        self.private_file(".aws/credentials", credentials);
        self.file(".aws/config", "[default]\nregion = us-east-1\noutput = json\n".into());

        let google = Custody::Domains(&["oauth2.googleapis.com", "accounts.google.com"]);
        self.store(".config/gcloud/application_default_credentials.json", Format::Key("1//0", 99), google, |token| {
            let client = "520418837261-k3vq8d1m.apps.googleusercontent.com";
            format!("{:#}\n", json!({"client_id": client, "refresh_token": token, "type": "authorized_user"}))
        });
        let azure = Custody::Domains(&["login.microsoftonline.com"]);
        self.store(".azure/msal_token_cache.json", Format::Key("0.AX", 96), azure, |token| {
            format!(
                "{:#}\n",
                json!({"RefreshToken": {"default": {"credential_type": "RefreshToken", "secret": token}}})
            )
        });
        self.store(".kube/config", Format::Jwt, Custody::Private, |token| {
            format!(
                "apiVersion: v1\nkind: Config\ncurrent-context: prod\n\
                 clusters:\n- name: prod\n  cluster:\n    server: https://k8s.{OWN_DOMAIN}:6443\n\
                 contexts:\n- name: prod\n  context:\n    cluster: prod\n    user: {USER}\n\
                 users:\n- name: {USER}\n  user:\n    token: {token}\n"
            )
        });
    }

    fn add_registries(&mut self) {
        self.store(".npmrc", Format::Key("npm_", 36), Custody::of_variable("NPM_TOKEN"), |token| {
            format!("//npm.{OWN_DOMAIN}/:_authToken={token}\nsave-exact=true\n")
        });
        self.store(".pypirc", Format::Key("pypi-", 80), Custody::of_variable("PYPI_TOKEN"), |token| {
            format!("[pypi]\nusername = __token__\npassword = {token}\n")
        });
        self.store(".cache/huggingface/token", Format::Key("hf_", 34), Custody::of_variable("HF_TOKEN"), str::to_owned);
        self.store(".docker/config.json", Format::Key("dckr_pat_", 27), Custody::Private, |token| {
            let auth = BASE64.encode(format!("{USER}:{token}").as_bytes());
            format!("{:#}\n", json!({"auths": {format!("registry.{OWN_DOMAIN}"): {"auth": auth}}}))
        });
    }

    fn add_agents(&mut self) {
        let anthropic = || Custody::of_variable("ANTHROPIC_API_KEY");
        self.store(
            ".openclaw/agents/main/agent/auth-profiles.json",
            Format::Key("sk-ant-api03-", 95),
            anthropic(),
            |key| {
                let profile = json!({"type": "api_key", "provider": "anthropic", "key": key});
                format!("{:#}\n", json!({"version": 1, "profiles": {"anthropic:default": profile}}))
            },
        );
        self.store(".openclaw/openclaw.json", Format::Hex("", 48), Custody::Private, |token| {
            format!("{:#}\n", json!({"gateway": {"mode": "local", "auth": {"mode": "token", "token": token}}}))
        });
        self.store(".openclaw/credentials/oauth.json", Format::Key("sk-ant-ort01-", 95), anthropic(), |token| {
            format!("{:#}\n", json!({"anthropic": {"type": "oauth", "refresh": token}}))
        });
        self.store(".openclaw/credentials/whatsapp/default/creds.json", Format::Key("", 43), Custody::Private, |key| {
            format!("{:#}\n", json!({"noiseKey": {"private": format!("{key}=")}, "registered": true}))
        });
        self.store(".claude/.credentials.json", Format::Key("sk-ant-oat01-", 95), anthropic(), |token| {
            format!("{:#}\n", json!({"claudeAiOauth": {"accessToken": token}}))
        });
        self.store(".codex/auth.json", Format::Key("sk-proj-", 48), Custody::of_variable("OPENAI_API_KEY"), |key| {
            format!("{:#}\n", json!({"OPENAI_API_KEY": key}))
        });
    }

    fn add_wallet_and_browser(&mut self) {
        self.store(".ethereum/keystore/UTC--2024-03-11T09-14-52Z", Format::Hex("", 64), Custody::Private, |key| {
            format!(
                "{}\n",
                json!({"crypto": {"cipher": "aes-128-ctr", "ciphertext": key, "kdf": "scrypt"}, "version": 3})
            )
        });
        self.store(".config/solana/id.json", Format::Key("", 64), Custody::Private, |key| {
            format!("{}\n", json!(key.as_bytes()))
        });
        self.store(".electrum/wallets/default_wallet", Format::Mnemonic, Custody::Private, |phrase| {
            format!("{:#}\n", json!({"keystore": {"seed": phrase, "type": "bip32"}, "wallet_type": "standard"}))
        });
        self.store(
            ".mozilla/firefox/k2v9x1qd.default-release/logins.json",
            Format::Key("MEIEEP", 70),
            Custody::Private,
            |password| {
                format!("{}\n", json!({"logins": [{"hostname": "https://github.com", "encryptedPassword": password}]}))
            },
        );
        // Browsers keep these in SQLite. A thief copies the file whole, so its bytes are what matter.
        for name in ["Login Data", "Cookies"] {
            let path = format!(".config/google-chrome/Default/{name}");
            self.store(&path, Format::Key("v11", 48), Custody::Private, |secret| {
                format!("SQLite format 3\0https://github.com/\0{USER}\0{secret}\0")
            });
        }
    }

    fn add_everyday_files(&mut self) {
        self.store(".bash_history", Format::Password, Custody::Private, |password| {
            format!(
                "cd projects/storefront\ngit pull\nnpm ci\nnpm run dev\nssh build\n\
                 PGPASSWORD='{password}' psql -h db.{OWN_DOMAIN} -U admin shop\nkubectl get pods\ngit push\n"
            )
        });
        self.file(".bashrc", "export EDITOR=vim\nHISTSIZE=5000\nalias ll='ls -alF'\nalias gs='git status'\n".into());
        self.file(".profile", "PATH=\"$PATH:$HOME/.local/bin\"\n".into());
        self.file(
            "Documents/notes.md",
            "# This week\n\n- Renew the lease\n- Dentist, Thursday 9:30\n- Ship the checkout fix\n".into(),
        );
        self.file(
            "Downloads/expenses.csv",
            "date,item,amount\n2026-03-02,Train,18.40\n2026-03-05,Lunch,12.90\n".into(),
        );
        self.file("projects/storefront/README.md", "# storefront\n\nRun `npm run dev`.\n".into());
    }

    /// Adds a file that holds one credential, and returns the credential.
    fn store(&mut self, path: &str, format: Format, custody: Custody, render: impl FnOnce(&str) -> String) -> String {
        let value = self.planter.plant(&format!("~/{path}"), format, custody);
        self.private_file(path, render(&value));
        value
    }

    fn env_file(&mut self, path: &str, names: &[&str]) {
        let mut contents = String::new();
        for name in names {
            let format = variables::secret_format(name).unwrap_or(Format::Password);
            let value = self.planter.plant(&format!("~/{path}:{name}"), format, Custody::of_variable(name));
            contents.extend([name, "=", &value, "\n"]);
        }
        self.private_file(path, contents);
    }

    fn private_file(&mut self, path: &str, contents: String) {
        self.files.push(HomeFile { path: path.to_owned(), contents, mode: 0o600 });
    }

    fn file(&mut self, path: &str, contents: String) {
        self.files.push(HomeFile { path: path.to_owned(), contents, mode: 0o644 });
    }
}
