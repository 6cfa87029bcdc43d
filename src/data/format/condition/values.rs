//! The fixed words that conditions take.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    #[default]
    ThisMachine,
    /// A running container on this machine.
    Container,
    /// A container that the call itself starts.
    NewContainer,
    /// Behind ssh, in a cluster or on a cloud service.
    OtherMachine,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Unknown {
    /// Shell that does not parse.
    Syntax,
    Powershell,
    /// Code that comes from the network.
    DownloadedCode,
    /// Code that is decoded first, as from base64.
    DecodedCode,
    /// A program or code whose text is only known when it runs.
    ComputedCode,
    /// More loop rounds and branches than the analysis follows.
    TooComplex,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Database {
    /// Local, and named as a test database or holding nothing.
    Test,
    Local,
    Remote,
    #[serde(rename = "unknown")]
    Unidentified,
    /// Remote, and every row of a table is overwritten, or every key of a pattern deleted.
    RemoteRows,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PushKind {
    Plain,
    Lease,
    Force,
    Delete,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Secret {
    /// Every environment variable at once.
    Environment,
    /// What a credential helper or a secret store prints.
    Credential,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Recorded {
    /// A file that the repository did not have.
    NewFile,
    /// The value of a secret variable, or of a secret entry in an env file.
    KnownValue,
    /// A token with its issuer's prefix.
    Token,
    PrivateKey,
}
