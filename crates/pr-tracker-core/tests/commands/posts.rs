//! Comments and reviews, before and after they are posted.

use pr_tracker_core::command::action::{Action, Body, Post, Target};
use pr_tracker_core::command::{bodies_in_json, planned_posts};
use pr_tracker_core::reference::Reference;

use crate::{URL, bash, place, pr, ran};

fn text(body: &str) -> Body {
    Body::Text(body.to_owned())
}

fn planned_bodies(script: &str) -> Vec<Vec<Body>> {
    planned_posts(&bash(script)).into_iter().map(|post| post.bodies).collect()
}

#[test]
fn every_form_of_body_is_read() {
    for (script, body) in [
        ("git push && gh pr comment 7 -b 'Done'", text("Done")),
        ("gh pr review 7 -c --body=Done", text("Done")),
        ("gh issue comment 7 --body-file b.md", Body::File("b.md".into())),
        ("gh pr comment -F - < b.md", Body::File("b.md".into())),
        ("gh pr close 7 -c Done", text("Done")),
        ("B=Done; gh pr comment -b \"$B \\\"now\\\"\"", text("Done \"now\"")),
        ("gh pr comment -b \"$(cat <<'EOF'\n1) it's `$x`\nEOF\n)\"", text("1) it's `$x`")),
        ("gh pr comment -F - <<EOF\nDone \\$5\nEOF", text("Done $5\n")),
        ("gh api repos/a/b/issues/7/comments -f body=@me", text("@me")),
        ("gh api repos/a/b/pulls/7/comments/9/replies -F body=@b.md", Body::File("b.md".into())),
        ("gh api repos/a/b/pulls/7/reviews -f 'comments[][body]=Done'", text("Done")),
        ("gh api repos/a/b/pulls/7/reviews/3/events --input r.json", Body::JsonFile("r.json".into())),
        ("gh api repos/a/b/pulls/7/comments --input - <<< '{\"body\":\"Done\"}'", text("Done")),
        ("gh api graphql -f query='mutation { addComment(input: {body: \"Done\"}) { x } }'", text("Done")),
        (
            "gh api graphql -f query='mutation($t: String!) { addPullRequestReview(input: {body: $t}) { x } }' -f t=Done",
            text("Done"),
        ),
        ("gh api graphql --input q.json", Body::JsonFile("q.json".into())),
    ] {
        assert_eq!(planned_bodies(script), [[body]], "{script}");
    }
}

#[test]
fn doubtful_bodies_are_left_out() {
    for script in [
        "gh pr comment -b \"Done $SIGNATURE\"",
        "gh pr comment -b \"$(cat b.md)\"",
        "echo Done | gh pr comment -F -",
        "echo Done > b.md; gh pr comment -F ./b.md",
        "sed -i s/a/b/ b.md; gh pr comment -F b.md",
        "cd $x; gh pr comment -F b.md",
        "B=a; if [ -f x ]; then B=b; fi; gh pr comment -b $B",
        "gh pr comment -b Done\necho 'oops",
        "gh pr review --approve",
    ] {
        assert_eq!(planned_bodies(script), [[]], "{script}");
    }
}

#[test]
fn reading_and_mentioning_post_nothing() {
    for script in [
        "gh api repos/a/b/issues/7/comments",
        "gh api -X GET repos/a/b/pulls/7/comments -f per_page=9",
        "gh api graphql -f query='{ viewer { login } }'",
        "echo gh pr comment -b Done",
        "gh pr comment --web",
        "gh pr close 7",
    ] {
        assert_eq!(planned_posts(&bash(script)), [], "{script}");
    }
}

#[test]
fn a_post_carries_its_target_and_printed_id() {
    let posted = |reference, repo, id: Option<&str>| {
        let target = Target { reference, place: place("", "", repo) };
        [Action::Posted(Post { target, id: id.map(str::to_owned), bodies: vec![text("Done")] })]
    };
    let (exact, seven) = (Some(Reference::Exact(pr())), Some(Reference::Number(7)));
    assert_eq!(
        ran("gh pr comment -b Done", &format!("{URL}#issuecomment-12\n")),
        posted(exact.clone(), "", Some("12"))
    );
    assert_eq!(ran("printf Done | gh pr review 7 -c -F -", ""), posted(seven.clone(), "", None));
    let reply = "gh api repos/acme/web/pulls/7/comments/9/replies -f body=Done";
    let json = format!(r#"{{"id":12,"user":{{"id":1}},"html_url":"{URL}#discussion_r12"}}"#);
    assert_eq!(ran(reply, &json), posted(exact, "acme/web", Some("12")));
    assert_eq!(ran(&format!("{reply} -q .id"), "12\n"), posted(seven, "acme/web", Some("12")));
    let mutation = "gh api graphql -f query='mutation { addComment(input: {body: \"Done\"}) { x } }'";
    assert_eq!(ran(mutation, r#"{"data":{"addComment":{"id":"IC_k1"}}}"#), posted(None, "", Some("IC_k1")));
    assert_eq!(ran("gh pr comment 7 -b Done", "HTTP 403: locked"), []);
}

#[test]
fn bodies_of_json_requests() {
    assert_eq!(bodies_in_json(r#"{"body":"a","comments":[{"body":"b"}]}"#), ["a", "b"]);
    assert_eq!(
        bodies_in_json(r#"{"query":"mutation { addComment(input:{body:$t}) {x} }","variables":{"t":"a"}}"#),
        ["a"]
    );
    assert!(bodies_in_json(r#"{"query":"mutation { createIssue(input:{body:\"a\"}) {x} }"}"#).is_empty());
    assert!(bodies_in_json(&"[".repeat(100_000)).is_empty());
}

/// A body is only given when the whole script was understood, so this shows where the grammar stumbles.
#[test]
fn awkward_syntax_before_a_post_is_understood() {
    let before = [
        "a | b | grep x",
        "a | b | grep x\nc | d | echo >f",
        "a 2>&1 | b | tail -1 && echo",
        "echo x >f",
        "echo x >f &&\necho y",
        "x=1 y=2 >f",
        "x=\ny=$(a)$(b)",
        "x= a",
        "x=$(a) || echo",
        "export A=1 B\nunset A",
        "local x\ndeclare -A m=([a]=b)",
        "a=(\n b\n c\n)",
        "echo == x =~ y",
        "echo [ a",
        "echo a[0] ! -- *.rs ~ % ^",
        "[ ! -f a -o \"$b\" != c ] || echo",
        "[ \"$(a)\" = \"b\" ] && echo",
        "[[ $a =~ ^(b|c)[0-9]+$ && $d == e* ]] || echo",
        "[[ $a =~ https://a/([0-9]+) ]] || echo",
        "[[ \"$a\" == *\"b c\"* ]] || echo",
        "case $a in *\"b\"*|c) echo;; \"\") ;; *) echo\nesac",
        "while IFS=: read -r a b; do echo; done <<< \"$c\"",
        "while read a; do echo; done < <(b | c)",
        "a |\n b |\n grep $(x)",
        "a | b | c | while read d; do\necho\ndone",
        "x=$(a | b | c)\ny=$(\na | b | echo\nd >f\n)",
        "case $a in\na|b|c)\necho;;\nesac",
        "for a in b c\ndo\necho\ndone >f",
        "f() (echo)\ng-h() { echo; } 2>&1",
        "! { a; }",
        "{ a; } && (b) >f",
        "a &\nb & echo",
        "exec 3>&1 4>&-",
        "((n++)) || echo $((n * 2))",
        "cat <<A | b && echo\nx\nA",
        "if a; then b; fi >f; echo",
    ];
    let is_misread =
        |before: &&str| planned_bodies(&format!("{before}\ngh pr comment -b Done 2>&1")) != [[text("Done")]];
    assert_eq!(before.into_iter().filter(is_misread).collect::<Vec<_>>(), [""; 0]);
}
