//! Names and passwords are data, whatever is in them.
//!
//! `ZAFFRE_SEEDS=17` tries other ones.

use super::*;

const SEED: u64 = 7;
const USERS: usize = 10;
const PIECES: [&str; 28] = [
    "'", "\"", "`", "\\", ";", "--", "/*", "*/", "%", "_", " ", "$$", "@", ".", ",", "/", "?", ":", "#", "\n", " on ",
    "%41", "a", "Z", "é", "Ж", "数", "ש",
];

/// It begins with a text that makes it unique, and ends in a letter, since MySQL keeps no space there.
fn text(random: &mut fastrand::Rng, start: &str) -> String {
    let pieces: String = (0..random.usize(2..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
    format!("{start}{pieces}x")
}

#[tokio::test]
async fn any_name_password_and_grant_arrives_as_it_is() {
    let seed = std::env::var("ZAFFRE_SEEDS").map_or(SEED, |seed| seed.parse().unwrap());
    for dialect in BOTH {
        let random = &mut fastrand::Rng::with_seed(seed);
        // The names of databases have no case on Azure's MySQL.
        let databases: Vec<_> = (0..4).map(|number| text(random, &format!("any{number}")).to_lowercase()).collect();
        let site = Site::new(dialect, "any", &databases.iter().map(String::as_str).collect::<Vec<_>>()).await;
        let role = text(random, "anyrole");
        site.by_hand(&format!("CREATE ROLE {}", dialect.quote(&role))).await;
        let commands = Commands::on(&site).await;
        let logins: Vec<_> =
            (0..USERS).map(|at| (text(random, &format!("u{at}")), text(random, "p4ss") + "🔑")).collect();
        let mut objects = Vec::new();

        // The second round changes every user's grants.
        for _ in 0..2 {
            objects.clear();
            let mut wanted = Vec::new();
            for (number, (name, secret)) in logins.iter().enumerate() {
                let granted: Vec<_> = databases.iter().filter(|_| random.bool()).collect();
                let grants: Value = granted.iter().map(|database| (*database, json!(["CREATE"]))).collect();
                let as_pattern = |name: &str| name.replace('\\', r"\\").replace('_', r"\_").replace('%', r"\%");
                let mut rights: BTreeSet<_> = granted
                    .iter()
                    .map(|it| format!("CREATE on {}", site.pick((*it).clone(), as_pattern(it))))
                    .collect();
                let object = format!("user-{number}");
                let mut user =
                    site.user(&object).with("/spec/azureName", &**name).with("/spec/databasePrivileges", grants);
                if dialect == Dialect::Postgres && random.bool() {
                    user = user.with("/spec/roles", json!([role]));
                    rights.insert(role.clone());
                }
                objects.extend([password(&object, secret), user]);
                wanted.push((granted, rights));
            }
            let output = commands.apply(&Vec::from_iter(&objects)).await;
            assert!(!output.contains("p4ss"), "{output}");
            for ((name, secret), (granted, rights)) in logins.iter().zip(wanted) {
                let case = format!("seed {seed} on {dialect}: {name:?} with {secret:?}");
                assert_eq!(site.rights(name).await, rights, "{case}");
                match granted.first() {
                    Some(database) => assert!(site.may_create_in((name, secret), database).await, "{case}"),
                    None => assert!(site.signs_in(name, secret).await, "{case}"),
                }
            }
        }
        commands.assert_settled(&Vec::from_iter(&objects)).await;
        commands.run(&["delete", "--yes"], &Vec::from_iter(&objects)).await.ok();
        for (name, _) in &logins {
            assert!(!site.has(name).await, "seed {seed} on {dialect}: {name:?} is left");
        }
    }
}
