//! A person who reads why a deletion waits, and does what the message says.

use serde_json::Value;
use zaffre_pass::Place;

use crate::estate::Thing;
use crate::judge::ready_of;
use crate::play::Play;
use crate::server::is_deleting;
use crate::story::{Cascade, POLICY, Setting, Step, Wish};

impl Play {
    pub fn follow_advice(&mut self, wish: Wish) {
        for (place, object) in self.server.objects().iter().filter(|(_, object)| is_deleting(object)) {
            let [reason, message] =
                ["reason", "message"].map(|field| ready_of(object)[field].as_str().unwrap_or_default());
            let words = message.split(' ').map(|word| word.trim_end_matches([';', ',', '.']));
            let annotations = words.filter(|word| word.contains('/')).filter_map(|word| word.split_once('='));
            let (to_keep, to_go_on): (Vec<_>, Vec<_>) = annotations.partition(|(name, _)| *name == POLICY);
            if reason == "InvalidPolicy" {
                self.annotate(place, if wish == Wish::Keep { Setting::Detach } else { Setting::Manage }.annotation());
            } else if reason == "VNetInUse" {
                self.annotate(place, Setting::Detach.annotation());
            } else if reason == "CannotDeleteResource" {
                self.clear_the_zone();
            } else if wish == Wish::GoOn && !to_go_on.is_empty() {
                self.annotate(place, to_go_on[0]);
            } else if wish == Wish::GoOn && message.contains("To go on, first") {
                self.deal_with_those_named(place, message);
            } else if let Some(detach) = to_keep.first() {
                self.annotate(place, *detach);
            }
        }
    }

    fn deal_with_those_named(&self, waiting: &Place, message: &str) {
        let is_named =
            |place: &Place| place != waiting && message.contains(&format!("{}/{} (which", place.namespace, place.name));
        for (place, object) in
            self.server.objects().iter().filter(|(place, _)| is_named(place) && place.key().is_some())
        {
            if message.contains("first delete those objects") {
                self.delete_with_its_owner_in_cluster_api(place, object);
            } else {
                self.annotate(place, Setting::Unprotect.annotation());
                if object["metadata"]["annotations"][POLICY] == Setting::Mistyped.annotation().1 {
                    self.annotate(place, Setting::Manage.annotation());
                }
            }
        }
    }

    fn delete_with_its_owner_in_cluster_api(&self, place: &Place, object: &Value) {
        let handle = Thing::of(object).map(|thing| crate::estate::Stack::Shop.handle(thing).sort);
        self.delete(&Place { sort: handle.unwrap_or(place.sort), ..place.clone() }, Cascade::Background);
    }

    /// Azure refuses to delete a zone that has a link, and the link may have no object that goes with the zone's.
    fn clear_the_zone(&mut self) {
        for (place, _) in self.server.objects().iter().filter(|(_, object)| Thing::of(object) == Some(Thing::Link)) {
            self.delete(place, Cascade::Background);
        }
        self.act_outside(Step::Remove(Thing::Link));
    }
}
