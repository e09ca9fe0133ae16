//! ARM resource ids.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

/// Stands in a plan for a name or a value that only Azure can tell.
pub const KNOWN_LATER: &str = "(known later)";

const RESOURCES_PROVIDER: &str = "Microsoft.Resources";
const MAX_LENGTH: usize = 4096;

/// Everything is escaped but the separators, which no name can hold, and what RFC 3986 allows in a segment as it is.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'@');

/// Why a text is no id, or a name cannot be part of one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArmIdError {
    /// The text does not have the shape of an id.
    #[error("{0:?} is not an ARM id such as /subscriptions/ID/resourceGroups/GROUP/providers/PROVIDER/TYPE/NAME")]
    Malformed(String),
    /// The name would not stay one segment of a URL.
    #[error("{0:?} cannot be an Azure name: it must not be blank, `.` or `..`, or hold a slash or a control character")]
    BadName(String),
    /// The id is longer than any that ARM accepts.
    #[error("an ARM id is at most {MAX_LENGTH} bytes long")]
    TooLong,
    /// A child type was placed under something that is not its parent type.
    #[error("a resource of type {arm_type} cannot lie under {owner}")]
    WrongOwner {
        /// The child's type.
        arm_type: String,
        /// The id of the would-be parent, or `/`.
        owner: String,
    },
}

/// The id of a subscription, a resource group or a resource; never of a collection.
///
/// Equality ignores case, as ARM does; the given spelling is kept for display.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ArmId {
    /// The id as it was spelt, and then in lower case. Ids are copied often, so the copies share this text.
    both: Arc<str>,
    /// Where the second half begins.
    middle: usize,
}

/// One `type/name` pair of an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level<'a> {
    /// The provider, where a `providers/…` pair comes directly before this level.
    pub provider: Option<&'a str>,
    /// The type segment, such as `subnets`.
    pub collection: &'a str,
    /// The name.
    pub name: &'a str,
}

impl ArmId {
    fn of_checked(text: &str) -> Self {
        let middle = text.len();
        if !text.is_ascii() {
            return Self { both: [text, &text.to_lowercase()].concat().into(), middle };
        }
        let mut both = text.repeat(2);
        both[middle..].make_ascii_lowercase();
        Self { both: both.into(), middle }
    }

    /// The id of a subscription.
    pub fn of_subscription(subscription: &str) -> Result<Self, ArmIdError> {
        format!("/subscriptions/{}", checked(subscription)?).parse()
    }

    /// Places a resource of `arm_type` called `name` under `owner`, or at the tenant where there is none.
    ///
    /// A child type needs an owner of its parent type, and its own spelling of provider and types wins.
    pub fn build(owner: Option<&Self>, arm_type: &str, name: &str) -> Result<Self, ArmIdError> {
        let name = checked(name)?;
        let wrong_owner = || ArmIdError::WrongOwner {
            arm_type: arm_type.to_owned(),
            owner: owner.map_or("/", Self::as_str).to_owned(),
        };
        if arm_type.eq_ignore_ascii_case("Microsoft.Resources/resourceGroups") {
            let subscription = owner.filter(|owner| owner.subscription().is_some() && owner.levels().count() == 1);
            return format!("{}/resourceGroups/{name}", subscription.ok_or_else(wrong_owner)?).parse();
        }
        let (provider, types) = arm_type.split_once('/').ok_or_else(wrong_owner)?;
        let mut names = vec![name];
        let mut scope = owner.cloned();
        if types.contains('/') {
            let parent_type = arm_type.rsplit_once('/').map_or(arm_type, |(parent, _)| parent);
            let parent = owner.filter(|owner| owner.is_of_type(parent_type)).ok_or_else(wrong_owner)?;
            let levels: Vec<_> = parent.levels().collect();
            for level in levels.iter().rev().take(types.matches('/').count()) {
                names.push(level.name);
                scope = scope.and_then(|id| id.parent());
            }
        }
        let mut segments = vec![scope.as_ref().map_or("", Self::as_str), "providers", provider];
        for (collection, name) in types.split('/').zip(names.into_iter().rev()) {
            segments.extend([checked(collection)?, name]);
        }
        segments.join("/").parse()
    }

    /// The id as it was spelt.
    pub fn as_str(&self) -> &str {
        &self.both[..self.middle]
    }

    /// The id in lower case.
    pub fn folded(&self) -> &str {
        &self.both[self.middle..]
    }

    /// The id as the path of a URL.
    pub fn url_path(&self) -> String {
        utf8_percent_encode(self.as_str(), ESCAPED).to_string()
    }

    /// The id whose URL has this path, if the path is that of a resource.
    pub fn from_url_path(path: &str) -> Option<Self> {
        percent_encoding::percent_decode_str(path).decode_utf8().ok()?.parse().ok()
    }

    /// Whether every name in the id is known. A plan has [`KNOWN_LATER`] for a name that only Azure can tell.
    pub fn is_known(&self) -> bool {
        !self.as_str().contains(KNOWN_LATER) || self.levels().all(|level| level.name != KNOWN_LATER)
    }

    /// The `type/name` pairs, outermost first.
    pub fn levels(&self) -> impl Iterator<Item = Level<'_>> {
        // Segments are short, so a plain search beats that of `split`, which is made for long texts.
        let mut rest = self.as_str();
        let mut segments = std::iter::from_fn(move || {
            let from_here = rest.get(1..)?;
            let segment;
            (segment, rest) =
                from_here.split_at(from_here.bytes().position(|byte| byte == b'/').unwrap_or(from_here.len()));
            Some(segment)
        });
        std::iter::from_fn(move || {
            let (mut collection, mut name) = (segments.next()?, segments.next()?);
            let mut provider = None;
            if collection.eq_ignore_ascii_case("providers") {
                provider = Some(name);
                (collection, name) = (segments.next()?, segments.next()?);
            }
            Some(Level { provider, collection, name })
        })
    }

    /// The last name.
    pub fn name(&self) -> &str {
        self.as_str().rsplit('/').next().unwrap_or_default()
    }

    /// The subscription that holds the resource; none at tenant scope.
    pub fn subscription(&self) -> Option<&str> {
        self.scope_name(0, "subscriptions")
    }

    /// The resource group that holds the resource, or that it is.
    pub fn resource_group(&self) -> Option<&str> {
        self.scope_name(1, "resourceGroups")
    }

    fn scope_name(&self, depth: usize, collection: &str) -> Option<&str> {
        let level = self.levels().nth(depth)?;
        (level.provider.is_none() && level.collection.eq_ignore_ascii_case(collection)).then_some(level.name)
    }

    /// The type, such as `Microsoft.Network/virtualNetworks/subnets`, as the id spells it.
    pub fn arm_type(&self) -> String {
        let (mut arm_type, mut has_provider) = (String::with_capacity(self.middle), false);
        for level in self.levels() {
            has_provider |= level.provider.is_some();
            if level.provider.is_some() || !has_provider {
                level.provider.unwrap_or(RESOURCES_PROVIDER).clone_into(&mut arm_type);
            }
            arm_type.push('/');
            arm_type.push_str(level.collection);
        }
        arm_type
    }

    /// Whether the type is `arm_type`, in any case.
    pub fn is_of_type(&self, arm_type: &str) -> bool {
        // Most ids differ in the last segment of the type already, which is cheap to find.
        let collections = self.as_str().rsplit(['/']).nth(1).zip(arm_type.rsplit(['/']).next());
        collections.is_some_and(|(own, other)| own.eq_ignore_ascii_case(other))
            && self.arm_type().eq_ignore_ascii_case(arm_type)
    }

    /// The parent resource, or the scope of a top-level or extension resource; none directly under the tenant.
    pub fn parent(&self) -> Option<Self> {
        let dropped = if self.levels().last()?.provider.is_some() { 4 } else { 2 };
        let text = self.as_str().rsplitn(dropped + 1, '/').nth(dropped)?;
        (!text.is_empty()).then(|| Self::of_checked(text))
    }

    /// The parent, its parent, and so on.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// Whether deleting `ancestor` in Azure would take this resource with it.
    pub fn lies_under(&self, ancestor: &Self) -> bool {
        self.folded().strip_prefix(ancestor.folded()).is_some_and(|rest| rest.starts_with('/'))
    }
}

fn checked(name: &str) -> Result<&str, ArmIdError> {
    // Nearly every name is plain, and going by bytes is several times as fast as going by characters.
    let is_plain = name.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'/' | b'\\'));
    let is_odd = || name.trim().is_empty() || name.contains(['/', '\\']) || name.contains(char::is_control);
    if matches!(name, "" | "." | "..") || !is_plain && is_odd() {
        return Err(ArmIdError::BadName(name.to_owned()));
    }
    Ok(name)
}

impl FromStr for ArmId {
    type Err = ArmIdError;

    fn from_str(given: &str) -> Result<Self, ArmIdError> {
        if given.len() > MAX_LENGTH {
            return Err(ArmIdError::TooLong);
        }
        let malformed = || ArmIdError::Malformed(given.to_owned());
        let text = given.strip_suffix('/').unwrap_or(given);
        let mut segments = text.strip_prefix('/').ok_or_else(malformed)?.split('/');
        let id = Self::of_checked(text);
        let accounted_for: usize = id.levels().map(|level| if level.provider.is_some() { 4 } else { 2 }).sum();
        let has_root = id.folded().starts_with("/subscriptions/") || id.folded().starts_with("/providers/");
        if has_root && segments.try_fold(0, |count, segment| checked(segment).map(|_| count + 1)) == Ok(accounted_for) {
            Ok(id)
        } else {
            Err(malformed())
        }
    }
}

impl TryFrom<String> for ArmId {
    type Error = ArmIdError;

    fn try_from(text: String) -> Result<Self, ArmIdError> {
        text.parse()
    }
}

impl From<ArmId> for String {
    fn from(id: ArmId) -> Self {
        id.as_str().into()
    }
}

impl fmt::Display for ArmId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl fmt::Debug for ArmId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl PartialEq for ArmId {
    fn eq(&self, other: &Self) -> bool {
        self.folded() == other.folded()
    }
}

impl Eq for ArmId {}

impl Hash for ArmId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded().hash(state);
    }
}

impl Ord for ArmId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for ArmId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: &str = "/subscriptions/s/resourceGroups/g";
    const VNET: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v";

    fn id(text: &str) -> ArmId {
        text.parse().unwrap()
    }

    #[test]
    fn types_and_parents_follow_the_last_provider() {
        let role = format!("{VNET}/providers/Microsoft.Authorization/roleAssignments/r");
        let subnet = format!("{VNET}/subnets/providers");
        let cases = [
            ("/subscriptions/s", "Microsoft.Resources/subscriptions", None),
            (GROUP, "Microsoft.Resources/resourceGroups", Some("/subscriptions/s")),
            (VNET, "Microsoft.Network/virtualNetworks", Some(GROUP)),
            (&subnet, "Microsoft.Network/virtualNetworks/subnets", Some(VNET)),
            (&role, "Microsoft.Authorization/roleAssignments", Some(VNET)),
            ("/providers/Microsoft.Subscription/aliases/a", "Microsoft.Subscription/aliases", None),
        ];
        for (text, arm_type, parent) in cases {
            assert_eq!((id(text).arm_type().as_str(), id(text).parent()), (arm_type, parent.map(id)), "{text}");
        }
    }

    #[test]
    fn collections_and_escapes_are_no_ids() {
        let cases = ["", "/", "subscriptions/s", "/subscriptions/s/resourceGroups", "/subscriptions//resourceGroups/g"];
        let more = ["/subscriptions/s/providers/P", "/subscriptions/s/resourceGroups/..", "/a/b", "/subscriptions/\n"];
        for text in cases.into_iter().chain(more) {
            assert!(text.parse::<ArmId>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_child_spells_its_own_types_and_needs_its_parent_type() {
        let owner = id(&VNET.to_lowercase());
        let subnet = ArmId::build(Some(&owner), "Microsoft.Network/virtualNetworks/subnets", "a").unwrap();
        assert!(subnet.as_str().ends_with("/g/providers/Microsoft.Network/virtualNetworks/v/subnets/a"));
        assert!(subnet.lies_under(&id(GROUP)) && !id(&format!("{GROUP}2")).lies_under(&id(GROUP)));
        let misplaced = ArmId::build(Some(&id(GROUP)), "Microsoft.Network/virtualNetworks/subnets", "a");
        assert!(matches!(misplaced, Err(ArmIdError::WrongOwner { .. })));
    }

    #[test]
    fn a_name_stays_one_segment() {
        for name in ["", " ", "..", "a/b", "a\\b", "a\r"] {
            assert_eq!(ArmId::build(Some(&id(GROUP)), "P/t", name), Err(ArmIdError::BadName(name.to_owned())));
        }
        let odd = ArmId::build(Some(&id(GROUP)), "P/t", "a b?c#%2e").unwrap();
        assert!(odd.url_path().ends_with("/t/a%20b%3Fc%23%252e"));
    }
}
