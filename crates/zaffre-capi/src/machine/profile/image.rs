//! The image that a machine boots from.

use serde_json::{Value, json};
use zaffre_model::Problem;

use crate::machine::spec::{GalleryImage, Image, MarketplaceImage, Plan, Profile};
use crate::machine::{given, text};

const COMMUNITY_GALLERY: &str = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019";

/// The versions of Kubernetes 1 from before the gallery: the minor version, the patch, and the build dates of the
/// marketplace's Linux and Windows images.
const MARKETPLACE_BUILDS: [(u32, u32, &str, Option<&str>); 26] = [
    (27, 14, "20240517", Some("20240515")),
    (27, 15, "20240612", None),
    (27, 16, "20240717", None),
    (28, 1, "20230829", Some("20230830")),
    (28, 2, "20230918", Some("20230918")),
    (28, 3, "20231023", Some("20231023")),
    (28, 4, "20231130", Some("20231122")),
    (28, 5, "20240102", Some("20240102")),
    (28, 6, "20240201", Some("20240201")),
    (28, 7, "20240223", Some("20240223")),
    (28, 8, "20240327", Some("20240327")),
    (28, 9, "20240418", Some("20240418")),
    (28, 10, "20240517", Some("20240515")),
    (28, 11, "20240612", Some("20240612")),
    (28, 12, "20240717", Some("20240717")),
    (29, 1, "20240206", Some("20240201")),
    (29, 2, "20240223", Some("20240223")),
    (29, 3, "20240327", Some("20240327")),
    (29, 4, "20240418", Some("20240418")),
    (29, 5, "20240517", Some("20240515")),
    (29, 6, "20240612", Some("20240612")),
    (29, 7, "20240717", Some("20240717")),
    (30, 0, "20240506", Some("20240418")),
    (30, 1, "20240517", Some("20240515")),
    (30, 2, "20240612", Some("20240612")),
    (30, 3, "20240717", Some("20240717")),
];

/// An image as ARM takes it.
pub(in crate::machine) struct Source {
    pub reference: Value,
    /// The purchase plan, which stands at the top of a body.
    pub plan: Option<Value>,
}

/// What decides the image where a profile names none.
#[derive(Clone, Copy)]
pub(in crate::machine) struct ImageChoice<'a> {
    pub kubernetes_version: &'a str,
    /// The annotations of the object that holds the profile.
    pub annotations: &'a Value,
}

impl ImageChoice<'_> {
    pub fn source(self, profile: &Profile) -> Result<Source, Problem> {
        match &profile.image {
            Some(image) => Ok(source(image)),
            None => self
                .default_image(profile.is_windows())
                .map(|image| source(&image))
                .map_err(|fault| Problem::invalid(format!("No image is set, and there is no default: {fault}"))),
        }
    }

    /// The default image, as a spec would name it.
    pub fn default_as_spec(self, profile: &Profile) -> Option<Value> {
        let Image { marketplace, compute_gallery, .. } = self.default_image(profile.is_windows()).ok()?;
        let of_marketplace = marketplace.map(|MarketplaceImage { plan, version, .. }| {
            let Plan { publisher, offer, sku } = plan;
            json!({ "marketplace": { "publisher": publisher, "offer": offer, "sku": sku, "version": version, "thirdPartyImage": false } })
        });
        of_marketplace.or(compute_gallery.map(|GalleryImage { gallery, name, version, .. }| {
            json!({ "computeGallery": { "gallery": gallery, "name": name, "version": version } })
        }))
    }

    fn default_image(self, is_windows: bool) -> Result<Image, &'static str> {
        let version = full_version(self.kubernetes_version)
            .ok_or("its owner's version is not a Kubernetes version, such as v1.34.1")?;
        let name = if is_windows { self.windows_image_name()? } else { "capi-ubun2-2404".to_owned() };
        let build = MARKETPLACE_BUILDS.into_iter().find_map(|(minor, patch, linux, windows)| {
            let date = if is_windows { windows? } else { linux };
            (version == format!("1.{minor}.{patch}")).then(|| format!("1{minor}.{patch}.{date}"))
        });
        let Some(build) = build else {
            let gallery = GalleryImage { gallery: COMMUNITY_GALLERY.into(), name, version, ..GalleryImage::default() };
            return Ok(Image { compute_gallery: Some(gallery), ..Image::default() });
        };
        let (offer, sku) =
            if is_windows { ("capi-windows", "windows-2019-containerd-gen1") } else { ("capi", "ubuntu-2204-gen1") };
        let plan = Plan { publisher: "cncf-upstream".into(), offer: offer.into(), sku: sku.into() };
        let marketplace = MarketplaceImage { plan, version: build, third_party_image: false };
        Ok(Image { marketplace: Some(marketplace), ..Image::default() })
    }

    fn windows_image_name(self) -> Result<String, &'static str> {
        if !matches!(text(&self.annotations["runtime"]), "" | "containerd") {
            return Err("the annotation runtime can only be containerd");
        }
        let server = given(text(&self.annotations["windowsServerVersion"])).unwrap_or("windows-2022");
        let year = server.strip_prefix("windows-").filter(|year| year.len() == 4 && year.parse::<u16>().is_ok());
        let year = year.ok_or("the annotation windowsServerVersion must look like windows-2022")?;
        Ok(format!("capi-win-{year}-containerd"))
    }
}

/// A version with all three numbers, such as `1.34.0` for `v1.34`. A pre-release or build stays.
fn full_version(given: &str) -> Option<String> {
    let given = given.trim().trim_start_matches('v');
    let (release, suffix) = given.split_at(given.find(['-', '+']).unwrap_or(given.len()));
    match release.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?.as_slice() {
        [major, minor] => Some(format!("{major}.{minor}.0{suffix}")),
        [major, minor, patch] => Some(format!("{major}.{minor}.{patch}{suffix}")),
        _ => None,
    }
}

fn source(image: &Image) -> Source {
    let purchase = |plan: &Plan| {
        Some(json!({ "publisher": given(&plan.publisher)?, "product": given(&plan.offer)?, "name": given(&plan.sku)? }))
    };
    if let Some(MarketplaceImage { plan, version, third_party_image }) = &image.marketplace {
        let reference =
            json!({ "publisher": plan.publisher, "offer": plan.offer, "sku": plan.sku, "version": version });
        return Source { reference, plan: purchase(plan).filter(|_| *third_party_image) };
    }
    let Some(image) = image.compute_gallery.as_ref().or(image.shared_gallery.as_ref()) else {
        return Source { reference: json!({ "id": image.id }), plan: None };
    };
    let GalleryImage { gallery, name, version, subscription_id, resource_group, plan, inline_plan } = image;
    let reference = if resource_group.is_empty() {
        json!({ "communityGalleryImageId": format!("/CommunityGalleries/{gallery}/Images/{name}/Versions/{version}") })
    } else {
        let group = format!("/subscriptions/{subscription_id}/resourceGroups/{resource_group}");
        json!({ "id": format!("{group}/providers/Microsoft.Compute/galleries/{gallery}/images/{name}/versions/{version}") })
    };
    Source { reference, plan: purchase(plan.as_ref().unwrap_or(inline_plan)) }
}
