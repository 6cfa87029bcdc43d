//! `log` without `--summary`.

use super::*;

fn in_zone(world: &World, zone: &str, arguments: &[&str]) -> String {
    String::from_utf8(world.command(arguments).env("TZ", zone).output().unwrap().stdout).unwrap()
}

#[test]
fn times_and_days_are_local_and_json_stays_in_utc() {
    let (world, zone) = (World::new(), "EST5EDT,M3.2.0,M11.1.0");
    let times =
        ["2030-01-31T03:00:00.000Z", "2030-07-01T03:30:00.000Z", "2030-07-01T04:30:00.000Z"];
    plant(&world, &times.map(|time| line(&world, time, json!({}))));
    let text = in_zone(&world, zone, &["log"]);
    shows(&text, &["2030-01-30T22:00:00-05:00", "2030-06-30T23:30:00-04:00"]);
    shows(&in_zone(&world, "IST-5:30", &["log"]), &["2030-01-31T08:30:00+05:30"]);
    shows(&in_zone(&world, zone, &["log", "--json"]), &times);
    let since = |time| in_zone(&world, zone, &["log", "--since", time]).lines().count();
    assert_eq!(["2030-07-01", "2030-07-01T00:00:00Z", "9999-12-31T23:00:00"].map(since), [1, 2, 0]);
}

#[test]
fn a_line_names_its_project_session_and_role() {
    let world = World::new();
    let caller = json!({ "agent": "a", "role": "critic\u{1b}[2J" });
    let changes = json!({ "cwd": format!("{}/src", world.project), "caller": caller });
    plant(&world, &[line(&world, "2030-01-31T03:00:00.000Z", changes)]);
    let text = world.prints(&["log"], 0);
    shows(&text, &[r"allow   claude-code ~/project session-1 critic\u{1b}[2J ls"]);
    assert_eq!(
        on_screen(&world, &["log"]),
        "Thu 31 Jan · ~/project · claude-code · session session-1\n03:00:00 allow   critic\\u{… ls"
    );
}

#[test]
fn a_project_is_picked_by_name_by_folder_or_as_this_one() {
    let world = World::new();
    world.file("~/work/shop/.git/HEAD", "").file("~/work/shop-2/.git/HEAD", "");
    let at = |folder: &str| format!("{}/{folder}", world.home);
    let lines = [
        json!({}),
        json!({ "cwd": at("work/shop/src") }),
        json!({ "cwd": "/", "started_in": at("work/shop") }),
        json!({ "cwd": at("work/shop-2") }),
    ];
    plant(&world, &lines.map(|changes| line(&world, &days_ago(0), changes)));
    for (given, count) in
        [(&[][..], 1), (&["shop"], 2), (&["../work/shop/"], 2), (&["../work"], 3), (&["no"], 0)]
    {
        let arguments = [&["log", "--project"], given].concat();
        assert_eq!(world.prints(&arguments, 0).lines().count(), count, "{given:?}");
        let summary = world.prints(&[&arguments[..], &["--summary", "--json"]].concat(), 0);
        assert_eq!(summary.parse::<Value>().unwrap()["calls"], count);
    }
}

#[test]
fn the_end_of_a_log_is_the_same_read_from_either_side() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(1);
    for day in ["2030-01-30", "2030-01-31"] {
        let mut text = String::from("\u{feff}");
        for at in 0..60 {
            let length = if at == 40 { 70_000 } else { random.usize(..3000) };
            let action = json!({ "action": { "shell": format!("{at} {}", "한".repeat(length)) } });
            text += &line(&world, &format!("{day}T00:00:00.000Z"), action).to_string();
            text += ["\n", "\r\n", "\n\n", "\n{\"time\":\"torn\n"][at % 4];
        }
        world.file(&format!("{LOG}/{day}.jsonl"), text.trim_end_matches("\n{\"time\":\"torn\n"));
    }
    let all = world.prints(&["log", "--json"], 0);
    let all: Vec<_> = all.lines().collect();
    assert_eq!(all.len(), 120);
    for count in [0, 1, 25, 61, 120, 500] {
        let last = world.prints(&["log", "--json", "-n", &count.to_string()], 0);
        assert!(last.lines().eq(all[120 - count.min(120)..].iter().copied()), "{count}");
    }
}

#[test]
fn an_empty_log_says_how_to_fill_it() {
    let world = World::new();
    shows(&on_screen(&world, &["log"]), &["The log is empty", "`hx-hook install`"]);
    shows(&world.prints(&["log", "--summary"], 0), &["The log is empty", "`hx-hook install`"]);
    assert_eq!(world.prints(&["log"], 0), "");
    plant(&world, &[line(&world, &days_ago(9), json!({}))]);
    shows(&world.prints(&["log", "--summary"], 0), &["no such call since", "--since 30d"]);
}
