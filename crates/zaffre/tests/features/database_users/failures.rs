//! Servers that cannot be reached, cannot be trusted, or refuse the admin.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use zaffre_sandbox::Port;

use super::*;

#[tokio::test]
async fn each_way_to_fail_has_its_reason() {
    for dialect in BOTH {
        let site = Site::new(dialect, "fail", &[]).await;
        let (mut commands, secret, user) = (Commands::on(&site).await, password("fail", "pass"), site.user("fail"));
        let other = (&site.surroundings()[2]).with("/metadata/name", "other");
        commands.apply(&[&other]).await;

        commands.trust("");
        commands.assert_plan_says(&[&secret, &user], "cannot prove its name").await;
        commands.trust(&site.server.certificate.authority);

        // The authority is trusted, and its certificate is for another server.
        commands.route = format!("{},{}={}", site.server.route(), dialect.host("other"), site.server.address());
        let misled = (&user).with("/spec/owner/name", "other");
        commands.assert_plan_says(&[&secret, &other, &misled], "cannot prove its name").await;

        let wrong = (&user).with("/spec/localUser/serverAdminPassword/name", "wrong");
        let output = commands.assert_plan_says(&[&secret, &password("wrong", "gu3ss"), &wrong], "does not let").await;
        assert!(!output.contains("gu3ss"), "{output}");

        let closed = Port::reserve().unwrap();
        commands.route = format!("{}={}", dialect.host("data"), closed.address);
        commands.assert_plan_says(&[&secret, &user], "Cannot reach").await;
        assert_eq!(site.statements().await, NOTHING);
    }
}

#[tokio::test]
async fn a_server_without_tls_is_told_nothing() {
    let site = Site::new(Dialect::Postgres, "plain", &[]).await;
    let (mut commands, listener) = (Commands::on(&site).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    commands.route = format!("{}={}", site.dialect.host("data"), listener.local_addr().unwrap());
    commands.apply(&[]).await;
    let objects = [&password("plain", "pass"), &site.user("plain")];
    let serve = async {
        loop {
            let (mut stream, _) = listener.accept().await.unwrap();
            stream.read_exact(&mut [0; 8]).await.unwrap();
            stream.write_all(b"N").await.unwrap();
            assert_eq!(stream.read(&mut [0; 64]).await.unwrap_or_default(), 0, "more came than the request for TLS");
        }
    };
    tokio::select! {
        _ = commands.assert_plan_says(&objects, "cannot prove its name") => {}
        () = serve => {}
    }
}
