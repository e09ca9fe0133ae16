//! `zaffre validate`, and the inputs of a GitOps repository.

use std::fs;
use std::process::Command;

use crate::cluster_api_crds::reference;
use crate::render::{GROUP, finish, render, secret, spawn};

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
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Asserts the end of the summary, and that the findings hold `expected` however they are wrapped.
    #[track_caller]
    fn assert(&self, counts: &str, expected: &str) {
        let text = self.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            self.stdout.ends_with(&format!(": {counts}\n")) && text.contains(expected),
            "{expected}\n{}",
            self.stderr
        );
        assert_eq!(self.code, Some(i32::from(!counts.starts_with("0 errors"))));
        assert!(!text.contains("hunter2"), "{text}");
    }
}

/// Runs zaffre in a folder of these files.
pub(crate) fn zaffre(arguments: &[&str], files: &[(&str, &str)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_zaffre")).args(arguments).current_dir(&folder).env_clear().output();
    let (output, text) = (output.unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn validate(flags: &[&str], documents: &[&str]) -> Run {
    zaffre(&[&["validate", "-f", "a.yaml"], flags].concat(), &[("a.yaml", &documents.join("\n---\n"))])
}

fn annotated(annotation: &str) -> String {
    GROUP.replace("{name: g}", &format!("{{name: g, annotations: {{{annotation}}}}}"))
}

fn thing(name: &str, more: &str) -> String {
    let basics = "type: Example.Things/things, apiVersion: '2024-01-01'";
    format!("{{apiVersion: zaffre.dev/v1, kind: ArmResource, metadata: {{name: {name}}}, spec: {{{basics}, {more}}}}}")
}

#[test]
fn every_mistake_of_every_file_is_shown_in_one_run() {
    let files = [("a.yaml", include_str!("validate/mistakes.yaml")), ("b.yaml", "kind: A\nspec:\n  a: 1\nkind: B\n")];
    let run = zaffre(&["validate", "-f", "b.yaml", "a.yaml"], &files);
    assert_eq!(run.stderr.clone() + &run.stdout, include_str!("validate/mistakes.txt"));
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.lines().all(|line| line.chars().count() <= 80));
}

#[test]
fn each_sort_of_mistake_is_one_error() {
    let machine = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzrueMachine, metadata: {name: m}}";
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: n1, annotations: {zaffre.dev/drift: fix}}}";
    let misnamed = "owner: {name: g}, references: {/a: {group: network.azure.com, kind: RouteTabel, name: r}}";
    let cases: [(&[&str], &str); 18] = [
        (&[&GROUP.replace("name: g", "name: g, name: h")], r#"the key "name" is given twice"#),
        (&[&format!("{GROUP}tags: {{a: b}}")], "it belongs under spec"),
        (&["{apiVersion: network.azure.com/v1api20240301, kind: Subnet}"], "did you mean VirtualNetworksSubnet?"),
        (&[&GROUP.replace("resources.azure.com/v1api20200601", "${API}")], "${API} is an unfilled variable"),
        (&[&GROUP.replace("name: g", "name: My_Group")], "metadata.name: must be up to 253 lower-case"),
        (&[&GROUP.replace("name: g", "name: g, labels: {team: a b}")], "metadata.labels.team: must be up to 63"),
        (&[&GROUP.replace(".com", ".co")], "did you mean ResourceGroup in resources.azure.com?"),
        (&[machine], "did you mean AzureMachine?"),
        (&[&annotated("zaffre.dev/delete-protection: 'true'")], "correct it to zaffre.dev/deletion-protection"),
        (&[&annotated("serviceoperator.azure.com/reconcile-polcy: skip")], "is not an annotation that zaffre knows"),
        (&[&GROUP.replace("name: g", "name: g, labels: {zaffre.dev/drift: report}")], "set the annotation"),
        (&[&annotated("zaffre.dev/ignore-fields: spec.tagz")], "spec.tagz"),
        (&[GROUP, namespace], "expected repair or report"),
        (&[GROUP, &thing("t", misnamed)], "did you mean RouteTable?"),
        (&[GROUP, &thing("t", "owner: {name: g}, azureName: a/b")], "spec.azureName"),
        (&[GROUP, SERVER, &secret("login", "stringData: {pasword: hunter2}")], "did you mean pasword?"),
        (&[GROUP, SERVER, &secret("login", "data:\n  password: hunter2!")], "a.yaml:20: Secret login data.password"),
        (&[GROUP, &SERVER.replace("{name: login, key: password}", "hunter2")], "administratorLoginPassword: ***"),
    ];
    for (documents, expected) in cases {
        validate(&[], documents).assert("1 error, 0 warnings", expected);
    }
}

#[test]
fn a_line_that_a_secret_could_stand_on_is_never_shown() {
    let login = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}";
    let one_line = format!("[{}, {login}]", thing("t", "scope: tenant, extra: 1"));
    for text in [one_line, secret("s", "stringData:\n  a: hunter2: b")] {
        let run = validate(&[], &[&text]);
        run.assert("1 error, 0 warnings", "a.yaml:");
        assert!(!run.stderr.contains(" | "), "{}", run.stderr);
    }
}

#[test]
fn what_the_files_lack_is_an_error_only_if_strict() {
    validate(&[], &[SERVER]).assert("0 errors, 2 warnings", r#"the files have no Secret "login""#);
    validate(&["--strict"], &[SERVER]).assert("2 errors, 0 warnings", "the files have no ResourceGroup");
    let near = [&GROUP.replace("name: g", "name: shop"), &thing("t", "owner: {name: shpo}")];
    validate(&[], &near.map(String::as_str)).assert("0 errors, 1 warning", "did you mean shop?");
    let slip = annotated("servceoperator.azure.com/credential-from: team");
    validate(&["--strict"], &[&slip]).assert("0 errors, 1 warning", "has no effect");
}

#[test]
fn a_cycle_is_an_error_unless_a_reference_breaks_it() {
    let other = |name: &str| format!("{{group: zaffre.dev, kind: ArmResource, name: {name}}}");
    let owned = |name, by| thing(name, &format!("owner: {}", other(by)));
    let refers = |name, to| thing(name, &format!("scope: tenant, references: {{/a: {}}}", other(to)));
    let exports = format!(
        "owner: {}, operatorSpec: {{configMapExpressions: [{{name: c, key: k, value: self.metadata.name}}]}}",
        other("a")
    );
    let reads = thing("a", "scope: tenant, azureNameFromConfig: {name: c, key: k}");
    let cycle = "(ArmResource a -> ArmResource b -> ArmResource a)";
    validate(&[], &[&owned("a", "b"), &owned("b", "a"), &owned("c", "a")]).assert("1 error, 0 warnings", cycle);
    validate(&[], &[&reads, &thing("b", &exports)]).assert("1 error, 0 warnings", cycle);
    validate(&[], &[&refers("a", "b"), &refers("b", "a")]).assert("0 errors, 1 warning", cycle);
}

#[test]
fn a_secret_that_cannot_be_read_is_valid_and_its_value_unknown() {
    let encrypted = "{password: 'ENC[AES256_GCM,data:aGk=,iv:aGk=,tag:aGk=,type:str]'}\nsops: {version: 3.9.0}";
    let sealed = "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: login}, \
                  spec: {encryptedData: {password: AgBy}}}";
    let external = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e}, \
                    spec: {target: {name: login}}}";
    let cases = [
        (secret("login", &format!("data: {encrypted}")), "is encrypted with SOPS"),
        (secret("login", &format!("stringData: {encrypted}")), "is encrypted with SOPS"),
        (sealed.to_owned(), "is sealed"),
        (external.to_owned(), "comes from an ExternalSecret"),
    ];
    for (login, why) in cases {
        validate(&["--strict"], &[SERVER, GROUP, &login]).assert("0 errors, 0 warnings", "");
        let run = render(&[SERVER, GROUP, &login]);
        assert_eq!(run.json()[0]["request"]["body"]["properties"].get("administratorLoginPassword"), None);
        assert!(run.stderr.contains(why), "{}", run.stderr);
    }
    validate(&[], &[SERVER, GROUP, &sealed.replace("password", "user")]).assert("1 error, 0 warnings", "has no key");
}

#[test]
fn variables_are_filled_or_reported_in_azure_objects_only() {
    let group = GROUP.replace("{location: westeurope}", "\n  location: ${REGION}\n  azureName: ${NAME:=${REGION}-rg}");
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\nspec:\n  script: ${HOME}/run ${1:-x}";
    validate(&[], &[&group, job]).assert("2 errors, 0 warnings", "${REGION} is an unfilled variable");
    validate(&["--var", "NAME=a"], &[&group, job]).assert("1 error, 0 warnings", "--var REGION=VALUE");
    validate(&["--var", "REGION=west"], &[&group, job]).assert("0 errors, 0 warnings", "");
    validate(&[], &[&GROUP.replace("westeurope", "${REGION}")]).assert("1 error, 0 warnings", "unfilled variable");
    let script = thing("t", "scope: tenant, body: {script: 'cd ${HOME} && ls'}");
    validate(&[], &[&script]).assert("0 errors, 1 warning", "unless it is a script's");
    let imported = annotated("zaffre.dev/imported: 'true'").replace("westeurope", "westeurope, tags: {a: '${A}'}");
    validate(&[], &[&imported]).assert("0 errors, 1 warning", "unless Azure holds it so");
    let login = secret("login", "stringData:\n  password: ${PASSWORD}");
    validate(&[], &[SERVER, GROUP, &login]).assert("0 errors, 1 warning", "holds an unfilled");

    let rendered = finish(spawn(&["-o", "json", "--var", "REGION=west"], "s"), &[&group]).json();
    assert_eq!(rendered[0]["request"]["path"], "/subscriptions/s/resourceGroups/west-rg");
}

#[test]
fn what_could_change_the_azure_objects_unseen_is_a_warning() {
    let sealed = "apiVersion: ENC[AES256_GCM,data:aGk=,type:str]\nkind: ENC[AES256_GCM,data:aGk=,type:str]";
    validate(&[], &[GROUP, sealed]).assert("0 errors, 1 warning", "kind: is encrypted with SOPS");
    let files = [("a.yaml", GROUP), ("kustomization.yaml", "namePrefix: prod-")];
    zaffre(&["validate", "-f", "."], &files).assert("0 errors, 1 warning", "kustomization.yaml would change");
}

#[test]
fn a_key_may_be_repeated_in_what_zaffre_does_not_read() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: s, labels: {app: a, app: a}}}";
    let login = secret("login", "stringData: {password: hunter2, password: hunter2}");
    validate(&[], &[GROUP, service, &login]).assert("0 errors, 0 warnings", "");
    validate(&[], &[GROUP, SERVER, &login]).assert("1 error, 0 warnings", r#""password" is given twice"#);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = zaffre(&["completions", shell], &[]);
        assert!(run.code == Some(0) && run.stdout.contains("validate") && run.stdout.contains("strict"), "{shell}");
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_recorded_case_is_valid() {
    let folders =
        reference("golden-requests").chain(reference("capz-state").filter(|case| !case.ends_with("machine-pools")));
    let cases: Vec<_> = folders.map(|case| case.join("manifests.yaml")).filter(|file| file.exists()).collect();
    assert!(cases.len() > 120);
    for case in cases.iter().map(|case| case.to_str().unwrap()) {
        let run = zaffre(&["validate", "-f", case], &[]);
        assert_eq!(run.code, Some(0), "{case}: {}", run.stderr);
    }
}
