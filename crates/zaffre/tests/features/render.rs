//! `zaffre render`, which needs neither a cluster nor Azure.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub(crate) const GROUP: &str = "\
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata: {name: g}
spec: {location: westeurope}
";

const SERVER: &str = "\
apiVersion: sql.azure.com/v1api20211101
kind: Server
metadata: {name: db}
spec:
  owner: {name: g}
  location: westeurope
  administratorLoginPassword: {name: login, key: password}
";

pub(crate) struct Run {
    code: Option<i32>,
    stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts a failure with exactly one error, which holds `expected`.
    #[track_caller]
    pub(crate) fn assert_error(&self, expected: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{expected}: {}", self.stderr);
        let errors: Vec<_> = self.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
        assert!(matches!(errors[..], [error] if error.contains(expected)), "expected {expected:?} in {errors:#?}");
    }
}

pub(crate) fn spawn(arguments: &[&str], subscription: &str) -> Child {
    Command::new(env!("CARGO_BIN_EXE_zaffre"))
        .args(["render", "-f", "-"])
        .args(arguments)
        .env_clear()
        .env("AZURE_SUBSCRIPTION_ID", subscription)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub(crate) fn finish(mut child: Child, documents: &[&str]) -> Run {
    child.stdin.take().unwrap().write_all(documents.join("\n---\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub(crate) fn render(documents: &[&str]) -> Run {
    finish(spawn(&["-o", "json"], "s"), documents)
}

pub(crate) fn secret(name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\n{rest}")
}

fn thing(name: &str, owner: &str) -> String {
    format!(
        "apiVersion: zaffre.dev/v1\nkind: ArmResource\nmetadata: {{name: {name}}}\nspec:\n  type: Example.Things/things\n  \
         apiVersion: '2024-01-01'\n  owner: {owner}\n"
    )
}

#[test]
fn objects_come_in_the_order_of_the_files_with_secrets_masked() {
    let run = render(&[SERVER, &secret("login", "stringData: {password: hunter2}"), GROUP]);
    let expected = json!([
        {
            "apiVersion": "sql.azure.com/v1api20211101", "kind": "Server", "namespace": "default", "name": "db",
            "request": {
                "path": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/db",
                "apiVersion": "2021-11-01",
                "body": {"name": "db", "location": "westeurope", "properties": {"administratorLoginPassword": "***"}},
            },
        },
        {
            "apiVersion": "resources.azure.com/v1api20200601", "kind": "ResourceGroup", "namespace": "default", "name": "g",
            "request": {
                "path": "/subscriptions/s/resourceGroups/g",
                "apiVersion": "2020-06-01",
                "body": {"name": "g", "location": "westeurope"},
            },
        },
    ]);
    assert_eq!((run.json(), run.stderr.as_str()), (expected, ""));
}

#[test]
fn secrets_are_shown_on_request_from_either_section() {
    for rest in ["data: {password: aHVudGVyMg==}", "data: {password: b2xk}\nstringData: {password: hunter2}"] {
        let run = finish(spawn(&["-o", "json", "--show-secrets"], "s"), &[SERVER, GROUP, &secret("login", rest)]);
        assert_eq!(run.json()[0]["request"]["body"]["properties"]["administratorLoginPassword"], "hunter2", "{rest}");
    }
}

#[test]
fn both_formats_hold_the_same_text_and_cannot_drive_a_terminal() {
    let cases = [("no", "no"), ("1e3", "1e3"), (r"\e[2J\u009b\n", "\u{1b}[2J\u{9b}\n"), (r"a\u202e", "a\u{202e}")];
    for (typed, value) in cases {
        let group = GROUP.replace("westeurope", &format!(r#"westeurope, tags: {{a: "{typed}"}}"#));
        let (json, yaml) = (render(&[&group]), finish(spawn(&[], "s"), &[&group]));
        assert_eq!(json.json()[0]["request"]["body"]["tags"]["a"], value);
        assert_eq!(serde_saphyr::from_str::<Value>(&yaml.stdout).unwrap(), json.json(), "{typed}");
        for output in [json.stdout, yaml.stdout] {
            assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output:?}");
        }
    }
}

#[test]
fn the_subscription_is_that_of_the_credential_that_the_operator_would_choose() {
    let credential = |name: &str| secret(name, &format!("stringData: {{AZURE_SUBSCRIPTION_ID: {name}}}"));
    let named = GROUP.replace("{name: g}", "{name: g, annotations: {serviceoperator.azure.com/credential-from: own}}");
    let cases = [
        (named.as_str(), "own", "env", "own", false),
        (named.as_str(), "unrelated", "env", "env", true),
        (GROUP, "aso-credential", "env", "aso-credential", false),
        (GROUP, "aso-controller-settings", "env", "env", false),
        (GROUP, "aso-controller-settings", "", "aso-controller-settings", false),
        (GROUP, "unrelated", "", "00000000-0000-0000-0000-000000000000", true),
    ];
    for (group, secret, environment, expected, warns) in cases {
        let run = finish(spawn(&["-o", "json"], environment), &[group, &credential(secret)]);
        assert_eq!(run.json()[0]["request"]["path"], format!("/subscriptions/{expected}/resourceGroups/g"), "{secret}");
        assert_eq!(run.stderr.starts_with("warning: "), warns, "{secret}: {}", run.stderr);
    }
}

#[test]
fn what_only_azure_can_tell_is_left_out_with_a_warning() {
    let identity = "\
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata: {name: app}
spec:
  owner: {name: g}
  location: westeurope
  operatorSpec: {configMaps: {principalId: {name: ids, key: principal}}}
";
    let assignment = "\
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata: {name: reader}
spec:
  owner: {group: resources.azure.com, kind: ResourceGroup, name: g}
  principalIdFromConfig: {name: ids, key: principal}
  principalType: ServicePrincipal
  roleDefinitionReference: {wellKnownName: Reader}
";
    let named_later = thing("t", "{name: g}") + "  azureNameFromConfig: {name: ids, key: principal}";
    let run = render(&[assignment, &named_later, identity, GROUP]);
    assert_eq!(run.json()[0]["request"]["body"]["properties"], json!({"principalType": "ServicePrincipal"}));
    assert!(run.json()[1]["request"]["path"].as_str().unwrap().ends_with("/things/(known later)"));
    for warning in ["/properties/principalId is left out", "/properties/roleDefinitionId is left", "path is incomplete"]
    {
        assert!(run.stderr.contains(warning), "{warning}: {}", run.stderr);
    }

    render(&[&assignment.replace("key: principal", "key: typo"), identity, GROUP])
        .assert_error("principalIdFromConfig");
}

#[test]
fn a_mistake_is_reported_once_with_its_place_and_nothing_is_printed() {
    let owned_by = |owner: &str| format!("{{group: zaffre.dev, kind: ArmResource, name: {owner}}}");
    let cases: [(&[&str], &str); 16] = [
        (&[&SERVER.replace("  location", "  tag: {}\n  location"), GROUP], ":6: Server db: spec.tag: is not a field"),
        (&[&GROUP.replace("{name: g}", "{name: g, namepsace: a}")], ":3: ResourceGroup g: metadata.namepsace"),
        (&[&format!("{GROUP}tags: {{}}")], ":5: ResourceGroup g: tags: is not a field"),
        (&[&GROUP.replace("{name: g}", "{}")], "metadata.name: is required"),
        (&[&GROUP.replace("v1api20200601", "v1")], "use one of v1api20200601"),
        (&[&GROUP.replace("resources.", "resource.")], "did you mean ResourceGroup in resources.azure.com?"),
        (&[&GROUP.replace("ResourceGroup", "Group2")], "resources.azure.com has no such kind"),
        (&["{apiVersion: sql.azure.com/v1, kind: User, metadata: {name: u}}"], "spec.owner: is required"),
        (&[GROUP, GROUP], "is also defined at"),
        (&[SERVER], r#":5: Server db: spec.owner: the files have no ResourceGroup.resources.azure.com "g""#),
        (&[SERVER, &GROUP.replace("{name: g}", "{name: g, namespace: other}")], "in namespace default"),
        (&[SERVER, GROUP], r#":7: Server db: spec.administratorLoginPassword: Secret "login" does not exist"#),
        (&[SERVER, GROUP, &secret("login", "data: {password: hunter2!}")], "data.password: is not base64"),
        (
            &[&thing("c", &owned_by("a")), &thing("a", &owned_by("b")), &thing("b", &owned_by("a"))],
            "a: spec.owner: leads",
        ),
        (&[&thing("child", &owned_by("t")), &thing("t", "{name: missing}")], "ArmResource t: spec.owner"),
        (&[&thing("t", "{armId: /subscriptions/other}")], "is not in the credential's subscription s"),
    ];
    for (documents, expected) in cases {
        let run = render(documents);
        run.assert_error(expected);
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
}

#[test]
fn objects_of_other_apis_are_skipped_and_unused_secrets_are_not_read() {
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}";
    let run = render(&[deployment, &secret("encrypted", "data: {key: 'ENC[AES256]'}"), GROUP]);
    assert_eq!(run.json().as_array().unwrap().len(), 1);
    assert!(
        run.stderr.contains("skipped 1 of other APIs: Deployment") && run.stderr.lines().count() == 1,
        "{}",
        run.stderr
    );
    render(&[]).assert_error("standard input is empty");
    let empty = render(&["# nothing"]);
    assert_eq!((empty.json(), empty.stderr.as_str()), (json!([]), "warning: the files hold no Azure object\n"));
}

#[test]
fn requests_that_would_not_be_sent_are_pointed_out() {
    let twin = GROUP.replace("{name: g}", "{name: twin}").replace("{location", "{azureName: G, location");
    assert_eq!(render(&[GROUP, &twin]).stderr, "");
    let twin = twin.replace("{azureName", "{tags: {team: b}, azureName");
    assert!(
        render(&[GROUP, &twin]).stderr.contains("ResourceGroup default/g names /subscriptions/s/resourceGroups/G too")
    );
    let skipped = twin.replace("twin}", "twin, annotations: {serviceoperator.azure.com/reconcile-policy: skip}}");
    let stderr = render(&[GROUP, &skipped]).stderr;
    assert!(stderr.contains("its policy is skip") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let mut child = spawn(&[], "s");
    drop(child.stdout.take());
    let run = finish(child, &[GROUP]);
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

/// Renders one golden case, and returns how many requests it compared.
fn check_golden_case(folder: &Path, has_runtime_inputs: bool) -> usize {
    let case: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut inputs = Vec::new();
    for (group, kind, section) in [("configMaps", "ConfigMap", "data"), ("secrets", "Secret", "stringData")] {
        for (name, data) in case["runtimeInputs"][group].as_object().into_iter().flatten() {
            let metadata = json!({"name": name, "namespace": case["namespace"]});
            inputs.push(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, section: data}));
        }
    }
    inputs.retain(|_| has_runtime_inputs);
    let manifests = folder.join("manifests.yaml");
    let arguments = ["-f", manifests.to_str().unwrap(), "-o", "json", "--show-secrets"];
    let rendered =
        finish(spawn(&arguments, case["subscriptionId"].as_str().unwrap()), &[&json!(inputs).to_string()]).json();
    let (rendered, objects) = (rendered.as_array().unwrap(), case["objects"].as_array().unwrap());
    assert_eq!(rendered.len(), objects.len(), "{}", folder.display());

    let comparable = objects.iter().filter(|object| has_runtime_inputs || object["nameFromRuntimeValue"].is_null());
    comparable.fold(0, |count, object| {
        let is_it = |entry: &&Value| ["apiVersion", "kind", "name"].iter().all(|key| entry[key] == object[key]);
        let mut requests = [rendered.iter().find(is_it).unwrap()["request"].clone(), object["request"].clone()];
        let ignored = object["ignore"].as_array().unwrap().iter();
        for ignored in ignored.filter(|ignored| !has_runtime_inputs || ignored["reason"] != "runtime-value") {
            let (way, key) = ignored["path"].as_str().unwrap().rsplit_once('/').unwrap();
            for holder in requests.iter_mut().filter_map(|request| request["body"].pointer_mut(way)) {
                holder.as_object_mut().unwrap().remove(key);
            }
        }
        assert_eq!(requests[0], requests[1], "{} {} {}", folder.display(), object["kind"], object["name"]);
        count + 1
    })
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_golden_request_renders_exactly() {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    let golden = std::env::var_os("ZAFFRE_REFERENCE").map_or_else(beside, PathBuf::from).join("golden-requests");
    let cases: Vec<_> =
        golden.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    // Without what other objects export, one name is unknown.
    for (has_runtime_inputs, expected) in [(true, 869), (false, 868)] {
        assert_eq!(cases.iter().map(|case| check_golden_case(case, has_runtime_inputs)).sum::<usize>(), expected);
    }
}
