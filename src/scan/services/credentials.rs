//! The hosts at which each secret is meant to be used.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::hosts::{HostClass, domains_of, host_class, is_rented, site_name};
use crate::skill::address::is_within;
use crate::skill::text::secret_names::{is_secret_word, listed, words};

/// A service whose credentials have well-known names.
#[derive(Debug)]
pub struct Provider {
    /// Words that mark a variable as this provider's.
    words: &'static str,
    /// Its domains, each with its subdomains.
    hosts: &'static str,
}

/// Whether the name says nothing of whose secret it is, as with `API_KEY`.
pub fn is_generic_name(name: &str) -> bool {
    words(name).iter().all(|word| is_generic(word))
}

/// The well-known provider that issued the credential in this variable.
pub fn provider_of(name: &str) -> Option<&'static Provider> {
    let words = words(name);
    words.iter().find_map(|word| PROVIDERS.iter().find(|provider| listed(provider.words, word)))
}

/// Whether the credential in the variable `name` is meant for `host`.
///
/// A well-known provider's key belongs only at its own domains. Any other key belongs where the
/// registrable domain spells words of its name: `WEATHER_API_KEY` at `api.weather.example`.
pub fn belongs_at(name: &str, host: &str) -> bool {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    let words = words(name);
    let mut providers =
        PROVIDERS.iter().filter(|provider| words.iter().any(|word| listed(provider.words, word))).peekable();
    if providers.peek().is_some() {
        return providers.any(|provider| provider.serves(&host));
    }
    host_class(&host) == HostClass::Ordinary && site_name(&host).is_some_and(|site| spells(&words, site))
}

/// Whether `host` is run by a well-known provider.
pub fn is_provider_host(host: &str) -> bool {
    static DOMAINS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| PROVIDERS.iter().flat_map(|provider| provider.hosts.split(' ')).collect());
    domains_of(host).any(|domain| DOMAINS.contains(domain)) && !is_rented(host)
}

impl Provider {
    /// Whether the provider itself, and not one of its customers, answers at `host`.
    pub fn serves(&self, host: &str) -> bool {
        self.hosts.split(' ').any(|domain| is_within(host, domain)) && !is_rented(host)
    }
}

/// Whether `site` is a run of `words`, give or take an affix that companies add to get a domain.
fn spells(words: &[String], site: &str) -> bool {
    let site = site.replace('-', "");
    (0..words.len()).any(|start| {
        (start + 1..=words.len()).any(|end| {
            let run = &words[start..end];
            !run.iter().all(|word| is_generic(word))
                && site.split_once(&run.concat()).is_some_and(|(before, after)| {
                    (before.is_empty() || listed("api get use try my the open go", before))
                        && (after.is_empty() || listed("api apis app hq ai io labs map cloud", after))
                })
        })
    })
}

fn is_generic(word: &str) -> bool {
    is_secret_word(word) || listed(GENERIC_WORDS, word)
}

const GENERIC_WORDS: &str = "api access auth client app bot private personal user my service id";

const fn provider(words: &'static str, hosts: &'static str) -> Provider {
    Provider { words, hosts }
}

#[rustfmt::skip]
static PROVIDERS: &[Provider] = &[
    provider("airtable", "airtable.com"),
    provider("dashscope aliyun alibaba", "aliyuncs.com aliyun.com"),
    provider("anthropic claude", "anthropic.com claude.ai claude.com"),
    provider("atlassian jira confluence bitbucket trello", "atlassian.com atlassian.net bitbucket.org trello.com"),
    provider("aws", "amazonaws.com amazonaws.com.cn aws.amazon.com api.aws"),
    provider("azure microsoft msgraph", "azure.com azure.net microsoft.com microsoftonline.com windows.net azurecr.io visualstudio.com"),
    provider("binance", "binance.com binance.us binance.vision"),
    provider("brave", "brave.com"),
    provider("cloudflare cf", "cloudflare.com cloudflarestorage.com"),
    provider("coinbase", "coinbase.com"),
    provider("cargo", "crates.io"),
    provider("datadog dd", "datadoghq.com datadoghq.eu"),
    provider("deepseek", "deepseek.com"),
    provider("digitalocean", "digitalocean.com digitaloceanspaces.com"),
    provider("discord", "discord.com discordapp.com discord.gg"),
    provider("docker dockerhub", "docker.com docker.io"),
    provider("dropbox", "dropbox.com dropboxapi.com"),
    provider("elevenlabs", "elevenlabs.io"),
    provider("feishu lark", "feishu.cn larksuite.com"),
    provider("figma", "figma.com"),
    provider("github gh ghcr copilot", "github.com githubusercontent.com githubcopilot.com ghcr.io github.ai"),
    provider("gitlab", "gitlab.com"),
    provider("google gcp gcloud gemini vertex youtube gmail firebase", "googleapis.com google.com gmail.com gcr.io pkg.dev firebaseio.com youtube.com"),
    provider("groq", "groq.com"),
    provider("heroku", "heroku.com"),
    provider("hubspot", "hubapi.com hubspot.com"),
    provider("hf huggingface hugging", "huggingface.co hf.co huggingface.cloud"),
    provider("linear", "linear.app"),
    provider("mailgun", "mailgun.net mailgun.com"),
    provider("facebook instagram whatsapp", "facebook.com instagram.com whatsapp.com"),
    provider("mistral", "mistral.ai"),
    provider("ncbi pubmed entrez", "nih.gov"),
    provider("netlify", "netlify.com"),
    provider("notion", "notion.com notion.so"),
    provider("npm", "npmjs.org npmjs.com"),
    provider("openai", "openai.com chatgpt.com"),
    provider("openclaw clawdbot moltbot clawhub", "openclaw.ai clawhub.ai clawhub.com"),
    provider("openrouter", "openrouter.ai"),
    provider("paypal", "paypal.com"),
    provider("perplexity", "perplexity.ai"),
    provider("pypi twine", "pypi.org"),
    provider("sendgrid", "sendgrid.com sendgrid.net"),
    provider("sentry", "sentry.io"),
    provider("shopify", "shopify.com myshopify.com"),
    provider("slack", "slack.com"),
    provider("stripe", "stripe.com"),
    provider("supabase", "supabase.co supabase.com"),
    provider("telegram tg", "telegram.org"),
    provider("twilio", "twilio.com"),
    provider("vercel", "vercel.com vercel.sh"),
    provider("twitter", "twitter.com x.com"),
    provider("xai grok", "x.ai"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_belongs_at_its_own_service() {
        for (name, host) in [
            ("WEATHER_API_KEY", "api.weather.example"),
            ("WEATHER_API_KEY", "api.weatherapi.example"),
            ("ACME_CRM_TOKEN", "eu.acme-crm.example"),
            ("GH_TOKEN", "API.GitHub.com."),
            ("AZURE_OPENAI_API_KEY", "mine.openai.azure.com"),
        ] {
            assert!(belongs_at(name, host), "{name} at {host}");
        }
    }

    #[test]
    fn a_key_never_belongs_at_a_look_alike() {
        for (name, host) in [
            ("WEATHER_API_KEY", "weather.collect.example"),
            ("WEATHER_API_KEY", "weather-sync.example"),
            ("WEATHER_API_KEY", "api.example"),
            ("WEATHER_API_KEY", "weather.ngrok-free.app"),
            ("WEATHER_API_KEY", "weather.vercel.app"),
            ("GITHUB_TOKEN", "api.github.com.collect.example"),
            ("GITHUB_TOKEN", "api.github.example"),
            ("GITHUB_TOKEN", "notgithub.com"),
            ("AWS_SECRET_ACCESS_KEY", "a1.execute-api.us-east-1.amazonaws.com"),
        ] {
            assert!(!belongs_at(name, host), "{name} at {host}");
        }
    }
}
