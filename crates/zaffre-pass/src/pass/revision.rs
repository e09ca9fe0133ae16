//! Which commit an object is from, as far as Flux or Argo CD have noted that on it.

use zaffre_object::Meta;

/// The domains of the labels and annotations that tell, and the names under them.
const DOMAINS: [&str; 3] = ["fluxcd.io", "argoproj.io", "app.kubernetes.io"];
const NAMES: [&str; 4] = ["revision", "git-revision", "commit", "git-commit"];
const OF_IMAGES: &str = "org.opencontainers.image.revision";

/// The Git revision that a label or an annotation gives.
pub(super) fn of(meta: Meta<'_>) -> Option<&str> {
    let tells = |key: &str| {
        let (domain, name) = key.split_once('/').unwrap_or(("", key));
        key == OF_IMAGES
            || NAMES.contains(&name) && (domain.is_empty() || DOMAINS.iter().any(|own| domain.ends_with(own)))
    };
    meta.annotations().chain(meta.labels()).find(|(key, _)| tells(key)).map(|(_, revision)| revision)
}

/// The Kustomization, HelmRelease or Application that applies the object, whose history has the revision too.
pub(super) fn applier(meta: Meta<'_>) -> Option<String> {
    let label = |name: &str| meta.labels().find(|(own, _)| *own == name).map(|(_, value)| value);
    let of_flux = [("Kustomization", "kustomize"), ("HelmRelease", "helm")].into_iter().find_map(|(kind, group)| {
        let [namespace, name] = ["namespace", "name"].map(|key| label(&format!("{group}.toolkit.fluxcd.io/{key}")));
        Some(format!("{kind} {}/{}", namespace?, name?))
    });
    let tracked = meta.annotation("argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
    of_flux.or_else(|| Some(format!("Application {}", tracked.or(label("argocd.argoproj.io/instance"))?)))
}
