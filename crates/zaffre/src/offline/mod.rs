//! Manifest files in place of a cluster: their Azure objects, checked, located and rendered without any request.
//!
//! In rendering, each stage reports all that it finds, and the next one starts only if it found nothing, so that one
//! mistake is not reported again for every object that depends on it. Validation runs every stage.

mod assumed;
mod cycles;
mod embedded;
mod excerpts;
mod expansion;
mod inputs;
mod kinds;
mod lookup;
mod metadata;
mod objects;
mod placeholders;
mod placing;
mod provision;
mod references;
mod review;
mod stored;
mod validation;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use zaffre_manifest::{Assignment, Manifest, Reading, Variables};
use zaffre_model::names::setting;
use zaffre_object::Record;
pub use zaffre_object::lookup::KNOWN_LATER;
use zaffre_operator::FeatureGates;
use zaffre_plan::{Mode, ObjectRecipe};

use self::excerpts::Excerpts;
pub use self::expansion::expand;
use self::inputs::Inputs;
pub use self::inputs::credential_of;
pub use self::lookup::Absent;
use self::lookup::Files;
pub use self::objects::Resource;
use self::objects::Sorted;
use self::provision::Family;
pub use self::provision::{Node, Provision};
use self::review::Review;
pub use self::review::{Finding, Level};
pub use self::stored::{Unknown, name_of as store_name};
pub use self::validation::Validation;

/// The files, and what a cluster would know beside them.
#[derive(clap::Args)]
pub struct Source {
    /// Manifest files or folders; `-` is standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, num_args = 1..)]
    pub paths: Vec<PathBuf>,
    /// Accepted as for kubectl; a folder is always read at any depth
    #[arg(short = 'R', long = "recursive")]
    _recursive: bool,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default")]
    pub namespace: String,
    /// Fill ${NAME} in the files, and with it every ${OTHER:=default}; repeatable
    #[arg(long = "var", value_name = "NAME=VALUE")]
    assignments: Vec<Assignment>,
    /// The subscription of objects that have no credential Secret in the files
    #[arg(long, env = "AZURE_SUBSCRIPTION_ID", value_name = "ID")]
    pub subscription: Option<String>,
    /// The subscription of a namespace's ASO objects, where the files do not reveal their credential; repeatable
    #[arg(long = "namespace-subscription", value_name = "NAMESPACE=ID", value_parser = placing::parse_mapping)]
    namespace_subscriptions: Vec<(String, String)>,
    /// Allow owners outside the credential's subscription
    #[arg(long, env = "ZAFFRE_ALLOW_OTHER_SUBSCRIPTIONS", value_parser = clap::builder::FalseyValueParser::new())]
    allow_other_subscriptions: bool,
    /// CAPZ's feature gates, such as EdgeZone=true,APIServerILB=true
    #[arg(long, value_name = "GATES")]
    feature_gates: Option<FeatureGates>,
    /// An empty folder is a revision with no objects, and no mistake.
    #[arg(skip)]
    pub may_be_empty: bool,
}

/// Objects that have been read, and are not yet checked.
#[derive(Default)]
pub struct Batch {
    pub manifests: Vec<Manifest>,
    /// The objects that only a cluster has.
    pub elsewhere: Vec<Arc<Record>>,
    variables: Variables,
    review: Review,
}

/// What the files ask for.
pub struct Contents {
    /// The objects that stand for one ARM resource each, in the order of the files.
    pub rendered: Vec<Rendered>,
    /// The clusters, then the machines.
    pub provisions: Vec<Provision>,
    pub inputs: Inputs,
    pub namespaces: Vec<Manifest>,
    pub elsewhere: Vec<Arc<Record>>,
}

/// An object with its recipe.
pub struct Rendered {
    pub resource: Resource,
    pub recipe: ObjectRecipe,
}

/// What there is to say about the files, each line starting with its place where it has one.
#[derive(Default)]
pub struct Findings {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Source {
    /// None if `findings` has gained an error. All that the objects name must be in the files.
    pub fn render(&self, findings: &mut Findings) -> anyhow::Result<Option<Contents>> {
        self.render_allowing(Absent::Nothing, findings)
    }

    /// None if `findings` has gained an error. [`Resource::unknown`] lists the values that could not be read.
    #[expect(clippy::unnecessary_wraps, reason = "commands treat it as they do their other fallible steps")]
    pub fn render_allowing(&self, absent: Absent, findings: &mut Findings) -> anyhow::Result<Option<Contents>> {
        Ok(self.render_batch(self.read_files(), absent, findings))
    }

    /// The first half of rendering, for a caller that has something to add.
    pub fn read_files(&self) -> Batch {
        let (mut variables, mut review) = (Variables::new(&self.assignments), Review::default());
        let (manifests, _) = self.read(&mut variables, &mut review);
        Batch { manifests, elsewhere: Vec::new(), variables, review }
    }

    /// The second half.
    pub fn render_batch(&self, mut batch: Batch, absent: Absent, findings: &mut Findings) -> Option<Contents> {
        let mut review = std::mem::take(&mut batch.review);
        let contents = self.contents(batch, absent, &mut review);
        for finding in review.findings {
            match finding.level {
                Level::Mistake | Level::Outside => findings.errors.push(finding.to_string()),
                Level::Doubt | Level::Aside => findings.warnings.push(finding.to_string()),
            }
        }
        contents
    }

    fn contents(&self, batch: Batch, absent: Absent, review: &mut Review) -> Option<Contents> {
        let go_on = |review: &Review| (!review.stops_rendering()).then_some(());
        let Batch { manifests, elsewhere, variables, .. } = batch;
        let sorted = objects::sort(manifests, &self.namespace, &variables, review);
        go_on(review)?;
        if sorted.resources.is_empty() && sorted.of_clusters.is_empty() {
            review.note(Level::Doubt, "the files hold no Azure object".into());
        }
        let inputs = Inputs::needed_by(&sorted.resources, &sorted.stores, &variables, review);
        let mut files = Files::new(&sorted.resources, &elsewhere, inputs, absent);
        let provisions = self.provisions(&sorted, &files, &variables, review);
        go_on(review)?;
        placing::place(&sorted.resources, &mut files, self, review);
        go_on(review)?;
        let mut recipes = Vec::new();
        for (resource, id) in sorted.resources.iter().filter_map(|resource| Some((resource, files.id_of(resource)?))) {
            match ObjectRecipe::new(&resource.subject(), id.clone(), &files.seen_by(resource), Mode::Write) {
                Ok(recipe) => recipes.push((recipe, files.unknown_to(resource))),
                Err(problem) => review.refuse(&resource.manifest, problem),
            }
        }
        go_on(review)?;
        warn_of_unsent(sorted.resources.iter().zip(recipes.iter().map(|(recipe, _)| recipe)), review);
        let inputs = files.inputs;
        let rendered = sorted.resources.into_iter().zip(recipes).map(|(mut resource, (recipe, unknown))| {
            resource.unknown = unknown;
            Rendered { resource, recipe }
        });
        Some(Contents { rendered: rendered.collect(), provisions, inputs, namespaces: sorted.namespaces, elsewhere })
    }

    /// The objects, and the text of each file.
    fn read(&self, variables: &mut Variables, review: &mut Review) -> (Vec<Manifest>, HashMap<Arc<str>, String>) {
        let Reading { manifests, errors, kustomizations, texts } = Reading::of(&self.paths, variables);
        for file in kustomizations {
            let advice = "pipe the output of kustomize build to -f -";
            review.note(Level::Doubt, format!("{file} would change the objects, and is not applied; {advice}"));
        }
        review.findings.extend(errors.into_iter().filter(|error| !self.passes_over(error)).map(Finding::from));
        (manifests, texts)
    }

    fn passes_over(&self, error: &zaffre_manifest::Error) -> bool {
        self.may_be_empty && matches!(error, zaffre_manifest::Error::EmptyFolder { .. })
    }

    fn provisions(&self, sorted: &Sorted, files: &Files, variables: &Variables, review: &mut Review) -> Vec<Provision> {
        let FeatureGates { gates, notes } = self.feature_gates.clone().unwrap_or_default();
        for note in notes {
            review.note(Level::Doubt, note);
        }
        let subscription = placing::default_subscription(files, self);
        Family { resources: &sorted.of_clusters, others: &sorted.stores, subscription, gates, variables }
            .provisions(review)
    }
}

/// Says which requests the operator would not send.
fn warn_of_unsent<'a>(rendered: impl IntoIterator<Item = (&'a Resource, &'a ObjectRecipe)>, review: &mut Review) {
    let mut writers = HashMap::new();
    for (resource, recipe) in rendered {
        let (manifest, id) = (&resource.manifest, &recipe.preview().id);
        if resource.annotation(setting::RECONCILE_POLICY) == Some("skip") {
            review.add(manifest, Level::Aside, "its policy is skip, so the request would not be sent");
            continue;
        }
        let (first, wish) = *writers.entry(id).or_insert((resource, recipe.wish()));
        if wish != recipe.wish() && !id.as_str().contains(KNOWN_LATER) {
            let message = format!("{first} names {id} too, with another spec; only one of them can manage it");
            review.add(manifest, Level::Doubt, message);
        }
    }
}
