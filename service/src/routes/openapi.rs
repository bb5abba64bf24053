//! The parts of the OpenAPI document that several routes share.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use utoipa::openapi::{ContentBuilder, Ref, RefOr, Response, ResponseBuilder};
use utoipa::{IntoResponses, OpenApi, ToSchema};

use crate::error::{Code, Error};
use crate::jobs::Unfinished;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Boxbase",
        description = "Exact values of Dots-and-Boxes positions. Every value is the net gain of the remaining boxes \
                       for the player to move in the requested position."
    ),
    components(schemas(boxbase_query::MoveReplies, Error, Unfinished))
)]
pub struct Document;

/// The contents of a text file, in UTF-8 or UTF-16.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct File(Vec<u8>);

type Responses = BTreeMap<String, RefOr<Response>>;

fn describe_response<Body: ToSchema>(description: &str, example: Value) -> RefOr<Response> {
    let content = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name(Body::name())))
        .example(Some(example));
    ResponseBuilder::new()
        .description(description)
        .content("application/json", content.build())
        .into()
}

/// Describes the response with the status of each code. The description is also the example's message.
fn describe_errors(errors: &[(Code, &str)]) -> Responses {
    let describe = |&(code, description): &(Code, &str)| {
        let example = json!(code.with_message(description));
        let response = describe_response::<Error>(description, example);
        (code.status().as_str().to_owned(), response)
    };
    errors.iter().map(describe).collect()
}

/// Declares a type that adds error responses to a route's `responses` attribute.
macro_rules! declare_errors {
    ($(#[$doc:meta])* $name:ident: $($code:ident => $description:literal,)+) => {
        $(#[$doc])*
        pub struct $name;

        impl IntoResponses for $name {
            fn responses() -> Responses {
                describe_errors(&[$((Code::$code, $description)),+])
            }
        }
    };
}

declare_errors! {
    /// The errors of a route that only parses its parameters.
    RequestErrors:
    BadRequest => "The request is not valid",
    Forbidden => "The request comes from a web page whose origin is not allowed",
}

declare_errors! {
    /// The errors of a route that runs a task.
    CommonErrors:
    BadRequest => "The request is not valid",
    Forbidden => "The request comes from a web page whose origin is not allowed",
    DamagedTable => "The only table that could answer is damaged",
    Busy => "The server is busy, or the time limit has passed",
}

declare_errors! {
    /// The error of a route that needs the value of one position.
    OutOfReachError:
    OutOfReach => "The position is out of reach",
}

declare_errors! {
    /// The errors of a route that takes a body.
    BodyErrors:
    TooSlow => "The body arrived too slowly",
    TooLarge => "The request is too large",
}

declare_errors! {
    /// The error of `/ready`.
    NotReadyError:
    NotReady => "No readable whole table covers a required position",
}

/// The 202 response of a route that takes the parameter `wait`.
pub struct JobResponses;

impl IntoResponses for JobResponses {
    fn responses() -> Responses {
        let response = describe_response::<Unfinished>(
            "The result is not ready after `wait` seconds, and the work continues",
            json!({"state": "running", "progress": 0.37}),
        );
        Responses::from([("202".to_owned(), response)])
    }
}
