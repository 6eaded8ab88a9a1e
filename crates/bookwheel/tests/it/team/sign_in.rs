//! JWTs, from an issuer on loopback that follows OpenID Connect Discovery.

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use super::Team;
use super::replica::{Replica, await_end};
use crate::support::{assert_has, eventually};
use crate::web::mock::{Mock, Response};

const RESOURCE: &str = "https://docs.example.com/mcp";

fn new_key(team: &Team) -> EncodingKey {
    team.cluster.run("openssl", "genrsa -out key.pem 2048");
    team.cluster.run("openssl", "rsa -in key.pem -traditional -outform DER -out key.der");
    EncodingKey::from_rsa_der(&std::fs::read(team.cluster.path("key.der")).unwrap())
}

fn publish(issuer: &Mock, id: &str, key: &EncodingKey) {
    let mut key = json!(Jwk::from_encoding_key(key, Algorithm::RS256).unwrap());
    key["kid"] = json!(id);
    let keys =
        json!({"keys": [{"kty": "future"}, {"kty": "oct", "kid": "shared", "k": "c2VjcmV0"}, key]});
    let discovery = json!({"issuer": issuer.url("/realm"), "jwks_uri": issuer.url("/keys")});
    issuer.answer_with(move |request| match request.path.as_str() {
        "/realm/.well-known/openid-configuration" => Response::json(200, discovery.clone()),
        "/keys" => Response::json(200, keys.clone()),
        _ => Response::status(404),
    });
}

fn start() -> (Team, Mock, Replica) {
    let team = Team::with(&[("notes/a.md", "gears"), ("vault/b.md", "gears")]);
    let issuer = Mock::always(Response::status(503));
    let config = format!(
        "[team]\nurl = \"{RESOURCE}\"\ngroups.staff.write = [\"notes\"]\ngroups.board.read = [\"vault\"]\n\
         [team.oidc]\nissuer = \"{}\"",
        issuer.url("/realm")
    );
    let replica = team.replica_with(&config, |_| {});
    (team, issuer, replica)
}

fn now() -> u64 {
    jsonwebtoken::get_current_timestamp()
}

/// A good token, but for the `changes` to its claims.
fn sign(
    issuer: &Mock,
    (algorithm, id): (Algorithm, &str),
    key: &EncodingKey,
    changes: Value,
) -> String {
    let mut claims = json!({
        "iss": issuer.url("/realm"), "aud": ["other", RESOURCE], "exp": now() + 600,
        "sub": "7", "email": "ada@example.com", "groups": ["staff", "unknown"],
    });
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    let header = Header { kid: Some(id.into()), ..Header::new(algorithm) };
    jsonwebtoken::encode(&header, &claims, key).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_the_issuer_s_tokens_for_this_server_get_their_groups_folders() {
    let (team, issuer, replica) = start();
    let (key, first) = (new_key(&team), (Algorithm::RS256, "first"));
    publish(&issuer, "first", &key);
    let signed = |changes| replica.caller(&sign(&issuer, first, &key, changes));

    let refused = replica.caller("").send("tools/list", json!({})).unwrap();
    let challenge = r#"Bearer resource_metadata="https://docs.example.com/.well-known/oauth-protected-resource/mcp""#;
    assert_eq!(
        (refused.status().as_u16(), refused.headers()["www-authenticate"].to_str().unwrap()),
        (401, challenge)
    );
    let metadata: Value =
        serde_json::from_str(&replica.get("/.well-known/oauth-protected-resource/mcp").1).unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(RESOURCE), &json!([issuer.url("/realm")]))
    );

    let staff = signed(json!({}));
    assert_eq!(staff.find("gears"), ["doc://notes/a.md"]);
    staff.append("a.md", "more").unwrap();
    assert_has(&staff.read("docs://history/notes/a.md"), &["ada@example.com (tester)"]);
    assert_eq!(signed(json!({"groups": "board"})).find("gears"), ["doc://vault/b.md"]);
    assert_eq!(signed(json!({"groups": ["unknown"]})).status(), 403);
    for changes in [
        json!({"aud": "other"}),
        json!({"aud": null}),
        json!({"iss": issuer.url("/other")}),
        json!({"iss": null}),
        json!({"exp": now() - 60}),
        json!({"exp": null}),
        json!({"nbf": now() + 300}),
    ] {
        assert_eq!(signed(changes.clone()).status(), 401, "{changes}");
    }
    let secret = EncodingKey::from_secret(b"secret").unwrap();
    for (header, key) in [
        (first, &new_key(&team)),
        ((Algorithm::HS256, "first"), &secret),
        ((Algorithm::HS256, "shared"), &secret),
    ] {
        assert_eq!(replica.caller(&sign(&issuer, header, key, json!({}))).status(), 401);
    }
    assert!(issuer.requests().len() <= 4, "{:?}", issuer.paths());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_key_is_learned_after_an_outage_and_a_stream_ends_with_its_token() {
    let (team, issuer, replica) = start();
    let key = new_key(&team);
    let signed = |changes| replica.caller(&sign(&issuer, (Algorithm::RS256, "new"), &key, changes));
    assert_eq!(signed(json!({})).status(), 503);
    publish(&issuer, "new", &key);
    eventually(|| signed(json!({})).status() == 200);
    // Within the leeway for clocks, but not for long.
    await_end(&signed(json!({"sub": "8", "exp": now() - 4})).listen(&["docs://status"]));
}
