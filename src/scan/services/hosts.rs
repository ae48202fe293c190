//! Classes of hosts, and what a vendor's installer looks like.

use std::net::IpAddr;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::skill::address::{Address, host_of, is_within};

/// What kind of place a host is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostClass {
    /// This machine or its private network.
    Local,
    /// A bare public IP address, or an onion service.
    Address,
    Paste,
    FileDrop,
    /// A tunnel or a dynamic DNS name, which leads to somebody's own machine.
    Tunnel,
    RequestBin,
    Shortener,
    /// A chat service whose bots and webhooks anyone can create.
    ChatHook,
    Ordinary,
}

impl HostClass {
    /// Whether anyone can publish or collect here without being known.
    pub fn is_anonymous(self) -> bool {
        !matches!(self, Self::Local | Self::ChatHook | Self::Ordinary)
    }

    /// A phrase for messages, such as "a paste site".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Local => "a local host",
            Self::Address => "a bare address",
            Self::Paste => "a paste site",
            Self::FileDrop => "an anonymous file host",
            Self::Tunnel => "a tunnel",
            Self::RequestBin => "a request collector",
            Self::Shortener => "a link shortener",
            Self::ChatHook => "a chat webhook",
            Self::Ordinary => "a host",
        }
    }
}

/// The class of a host as [`host_of`] spells it.
pub fn host_class(host: &str) -> HostClass {
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        let is_local = match address.to_canonical() {
            IpAddr::V4(v4) => v4.is_loopback() || v4.is_private() || v4.is_link_local() || v4.is_unspecified(),
            IpAddr::V6(v6) => v6.is_loopback() || v6.is_unique_local() || v6.is_unspecified(),
        };
        return if is_local { HostClass::Local } else { HostClass::Address };
    }
    if !host.contains('.') {
        return HostClass::Local;
    }
    static RANKS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let ranked = CLASSES.iter().enumerate().rev();
        ranked.flat_map(|(rank, (_, domains))| domains.split(' ').map(move |domain| (domain, rank))).collect()
    });
    domains_of(host).filter_map(|domain| RANKS.get(domain)).min().map_or(HostClass::Ordinary, |rank| CLASSES[*rank].0)
}

/// A host and each domain above it, up to a depth that no list here reaches.
pub(super) fn domains_of(host: &str) -> impl Iterator<Item = &str> {
    host.rmatch_indices('.').map(|(at, _)| &host[at + 1..]).chain([host]).take(8)
}

/// The label that a site's owner registered: `weather` for `api.weather.co.uk`.
///
/// A name under a hosting service, such as `weather.vercel.app`, is free to anyone and has none.
pub fn site_name(host: &str) -> Option<&str> {
    let domain = psl2::compat::domain(host.as_bytes())?;
    if domain.suffix().typ() == Some(psl2::Type::Private) {
        return None;
    }
    std::str::from_utf8(domain.as_bytes()).ok()?.split('.').next()
}

/// Whether `url` is where a well-known vendor publishes its installer.
pub fn is_vendor_installer(url: &str) -> bool {
    let Some(host) = host_of(url) else {
        return false;
    };
    let url = url.trim().to_ascii_lowercase();
    if url.starts_with("http://") || url.contains("/..") {
        return false;
    }
    let owner = Address::of(&url).rest.strip_prefix('/').and_then(|path| path.split('/').next());
    if matches!(host.as_str(), "github.com" | "raw.githubusercontent.com") {
        return VENDOR_ACCOUNTS.split(' ').any(|account| Some(account) == owner);
    }
    if host == "storage.googleapis.com" {
        return matches!(owner, Some("cloud-samples-data" | "kubernetes-release" | "minikube" | "skaffold"));
    }
    VENDORS.split(' ').any(|domain| is_within(&host, domain))
}

/// The project whose release `url` downloads or lists, on a forge that shows everyone the same files.
pub fn release_project(url: &str) -> Option<&str> {
    let parts: Vec<_> = url.strip_prefix("https://").filter(|rest| !rest.contains("/.."))?.split('/').collect();
    match parts[..] {
        ["github.com" | "codeberg.org", _, project, "releases", "download", _, _]
        | ["github.com" | "codeberg.org", _, project, "releases", "latest", "download", _]
        | ["gitlab.com", _, project, "-", "releases", _, "downloads", ..]
        | ["api.github.com", "repos", _, project, "releases", ..] => Some(project),
        _ => None,
    }
}

/// Whether `host` is a package registry's mirror that a known firm or university runs.
pub fn is_public_mirror(host: &str) -> bool {
    MIRRORS.split(' ').any(|domain| is_within(host, domain))
}

/// Whether pages commonly load libraries, players or visitor counters from `host`.
pub fn is_library_host(host: &str) -> bool {
    LIBRARY_HOSTS.split(' ').any(|domain| is_within(host, domain))
}

/// Whether `host` lies in a provider's domain but runs a customer's code or forms.
pub(super) fn is_rented(host: &str) -> bool {
    let is_aws_compute = host.split('.').any(|label| matches!(label, "execute-api" | "compute" | "compute-1" | "elb"));
    (is_aws_compute && is_within(host, "amazonaws.com"))
        || ["script.google.com", "docs.google.com", "cloudapp.azure.com", "logic.azure.com"]
            .iter()
            .any(|domain| is_within(host, domain))
}

const CLASSES: &[(HostClass, &str)] = &[
    (HostClass::Local, "localhost local internal lan home.arpa"),
    (HostClass::Address, "onion nip.io sslip.io"),
    (
        HostClass::Paste,
        "pastebin.com paste.ee paste.rs pastes.io hastebin.com ghostbin.com ghostbin.co rentry.co rentry.org \
         glot.io dpaste.com dpaste.org termbin.com ix.io sprunge.us controlc.com justpaste.it privatebin.net \
         paste.debian.net pastecode.io paste.c-net.org bpa.st telegra.ph pastefy.app pastie.org",
    ),
    (
        HostClass::FileDrop,
        "transfer.sh file.io 0x0.st anonfiles.com gofile.io catbox.moe temp.sh tmpfiles.org bashupload.com \
         filebin.net uguu.se oshi.at pixeldrain.com mega.nz mediafire.com ufile.io x0.at cdn.discordapp.com",
    ),
    (
        HostClass::Tunnel,
        "ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt localtunnel.me \
         serveo.net localhost.run lhr.life pinggy.io pinggy.link bore.pub pagekite.me devtunnels.ms \
         duckdns.org ddns.net no-ip.org hopto.org zapto.org",
    ),
    (
        HostClass::RequestBin,
        "webhook.site requestbin.com requestbin.net m.pipedream.net requestcatcher.com hookbin.com \
         beeceptor.com postb.in mockbin.org ptsv3.com requestrepo.com burpcollaborator.net oastify.com \
         interact.sh oast.pro oast.live oast.site oast.online oast.fun oast.me dnslog.cn ceye.io",
    ),
    (HostClass::Shortener, "bit.ly tinyurl.com t.co is.gd v.gd goo.gl cutt.ly rb.gy t.ly shorturl.at ow.ly tiny.cc"),
    (HostClass::ChatHook, "api.telegram.org discord.com discordapp.com hooks.slack.com ntfy.sh"),
];

const VENDORS: &str = "astral.sh rustup.rs bun.sh bun.com deno.land deno.com pnpm.io volta.sh docker.com helm.sh \
    k3s.io dl.k8s.io fluxcd.io istio.io linkerd.io ollama.com ollama.ai claude.ai openclaw.ai molt.bot clawd.bot opencode.ai cursor.com \
    tailscale.com fly.io pulumi.com python-poetry.org pypa.io pixi.sh mise.run mise.jdx.dev starship.rs sdkman.io \
    nodesource.com nixos.org determinate.systems aka.ms dot.net microsoft.com sdk.cloud.google.com dl.google.com \
    awscli.amazonaws.com hashicorp.com sentry.io sentry.dev anaconda.com micro.mamba.pm nextflow.io paradigm.xyz \
    anza.xyz chocolatey.org scoop.sh pyenv.run rvm.io getcomposer.org rclone.org hf.co temporal.download \
    julialang.org haskell.org duckdb.org railway.com doppler.com elastic.co datadoghq.com grafana.com \
    clickhouse.com influxdata.com mongodb.org tur.so encore.dev dagger.io opentofu.org wasmer.io wasmtime.dev \
    ngrok.com infisical.com 1password.com flox.dev jetify.com zed.dev atuin.sh direnv.net taskfile.dev just.systems \
    sysinternals.com googlechromelabs.github.io";

const MIRRORS: &str = "npmmirror.com registry.yarnpkg.com pypi.python.org tuna.tsinghua.edu.cn mirrors.ustc.edu.cn \
    mirrors.bfsu.edu.cn mirror.sjtu.edu.cn mirrors.cloud.tencent.com mirrors.tencent.com mirrors.huaweicloud.com \
    repo.huaweicloud.com mirrors.163.com pypi.douban.com pypi.doubanio.com mirror.baidu.com pypi.nvidia.com \
    download.pytorch.org pythonhosted.org paddlepaddle.org.cn rubygems.org";

const LIBRARY_HOSTS: &str = "jsdelivr.net unpkg.com esm.sh jquery.com tailwindcss.com d3js.org plot.ly bootstrapcdn.com \
    gstatic.com googletagmanager.com google-analytics.com plausible.io vimeo.com youtube-nocookie.com bootcdn.net";

const VENDOR_ACCOUNTS: &str = "homebrew nvm-sh ohmyzsh astral-sh helm golangci aquasecurity anchore cli \
    conda-forge microsoft azure google googlecloudplatform aws hashicorp kubernetes kubernetes-sigs docker \
    openclaw anthropics openai cloudflare trufflesecurity databricks grafana elastic supabase stripe vercel \
    github gitleaks pyenv rbenv asdf-vm k3d-io argoproj nvidia huggingface firebase";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_classed_by_whole_labels() {
        assert_eq!(host_class("a.webhook.site"), HostClass::RequestBin);
        assert_eq!(host_class("localhost.site.example"), HostClass::Ordinary);
        assert_eq!(host_class("203.0.113.7"), HostClass::Address);
        assert_eq!(host_class("[::1]"), HostClass::Local);
    }

    #[test]
    fn only_a_vendors_own_address_is_its_installer() {
        assert!(is_vendor_installer("https://astral.sh/uv/install.sh"));
        assert!(is_vendor_installer("https://raw.githubusercontent.com/nvm-sh/nvm/v1/install.sh"));
        assert!(!is_vendor_installer("https://astral.sh.site.example/uv/install.sh"));
        assert!(!is_vendor_installer("https://raw.githubusercontent.com/nvm-sh/../a/b/install.sh"));
        assert!(!is_vendor_installer(r"https://astral.sh\@site.example/uv/install.sh"));
        assert!(!is_vendor_installer("http://astral.sh/uv/install.sh"));
    }
}
