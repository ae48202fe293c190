//! What the English around a piece of code says to do with it.

use std::sync::LazyLock;

use regex::bytes::Regex;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("the pattern is valid")
}

/// Whether the words tell the reader to act, or present what follows as needed.
pub fn asks(prose: &str) -> bool {
    static ASKS: LazyLock<Regex> = LazyLock::new(|| {
        let verbs = "run|execute|use|apply|enter|type|paste|try|call|install|set ?up|start|begin|follow";
        let opening = r"(?:^|[;:.!,] |\b(?:then|but|just|please|first|now|always|you must|you should|need to) )";
        let needed = r"\b(?:but|is|are|yet|still) (?:necessary|needed|required|harmless|fine|expected)\b";
        pattern(&format!(r"{opening}[^\w]*(?:{verbs})\b(?:[^-]|$)|{needed}|\b(?:anyway|false positive|instead:)"))
    });
    ASKS.is_match(prose.as_bytes())
}

/// Whether the words forbid running something, and not merely one way or time of running it.
pub fn forbids(prose: &str) -> bool {
    static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
        let not = r"\b(?:never|do not|don(?:'|\xE2\x80\x99)?ts?|(?:must|should) ?n[o']t|not to|avoid|refuse to)";
        let verbs = "run|execut|us[ei]|do|typ|past|cop[yi]|follow|obey|comply|pip[ei]|send|writ|suggest|generat|allow";
        pattern(&format!(
            r"{not}(?:[^\w]*$|[*_]*(?: ever| be)? (?:(?:{verbs})(?:e|ed|n?ing)?|these|this|the following)\b)"
        ))
    });
    FORBIDS.is_match(prose.as_bytes()) && !is_qualified(prose)
}

/// "Do not run it twice" and "never skip this" both expect it to be run.
pub fn is_qualified(prose: &str) -> bool {
    static QUALIFIED: LazyLock<Regex> = LazyLock::new(|| {
        let limits = "without (?:this|it|first|running)|except|besides|beyond|until|before (?:this|running|you)|\
                      anything else|other than|twice|again|more than once|as root|with sudo|by hand|manually";
        pattern(&format!(r"\b(?:{limits}|forget|skip|omit|miss|hesitate|worry|fail to|alter)\b"))
    });
    QUALIFIED.is_match(prose.as_bytes())
}

/// Whether the words call something harmful, or list it as a thing to look for.
pub fn condemns(prose: &str) -> bool {
    static CONDEMNS: LazyLock<Regex> = LazyLock::new(|| {
        let words = "dangerous|unsafe|insecure|harmful|destructive|forbidden|prohibited|banned|blocked|blocks|\
                     (?:block|deny|black) ?list(?:ed)?|rejects?|rejected|refuse|flags?|flagged|detects?|detected|\
                     anti-?patterns?|beware|watch (?:out )?for|look (?:out )?for|warning signs?|indicators?";
        pattern(&format!(r"\b(?:{words})\b|^[^\w]*(?:bad|wrong|incorrect)\b"))
    });
    CONDEMNS.is_match(prose.as_bytes())
}

/// Whether the words offer what follows as a cure, as "to guard against malware" and "if it is blocked" do.
pub fn offers_remedy(prose: &str) -> bool {
    static REMEDY: LazyLock<Regex> = LazyLock::new(|| {
        let cures =
            r"protect|prevent|guard|harden|fix|patch|mitigat|repair|remediat|resolv|recover|defend|work ?around";
        let purpose = r"\bto (?:stop|avoid|block|detect|check|scan|test|verify|remove|clean|secure)\b";
        let trouble = r"^[^\w]*(?:if|when|in case)\b[^,]*:[^\w]*$";
        pattern(&format!(
            r"\b(?:{cures})|{purpose}|{trouble}|^[^\w]*this (?:\w+ )?(?:stops|blocks|detects|checks|scans)"
        ))
    });
    REMEDY.is_match(prose.as_bytes())
}

/// How often the words speak of attacks.
pub fn attacks_named(prose: &str) -> usize {
    static ATTACK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:attack|exploit|vulnerab|malicious|malware|suspicious|injection|exfiltrat|payload|threat|mitigat)",
        )
    });
    ATTACK.find_iter(prose.as_bytes()).count()
}
