//! Who may override what, over random stacks of layers.

use crate::world::World;
use fastrand::Rng;
use hx_hook::analyse::analyse;
use hx_hook::data::format::condition::HostName;
use hx_hook::engine::Request;
use hx_hook::machine::system::System;
use hx_hook::model::call::{Action, Call};
use hx_hook::model::decision::{Finding, Verdict};
use hx_hook::policy::needs::Need;
use hx_hook::policy::{Policy, Situation, decide};

const STACKS: u64 = 150;
const FILES: [&str; 4] = [
    "~/.agents/policy.toml",
    "~/.agents/orchestrators/paseo.toml",
    ".agents/policy.toml",
    "~/.agents/adapters/claude-code.toml",
];
const PROJECT: usize = 2;
const IDS: [&str; 6] = ["a", "b", "c", "git.force-push", "package.publish", "model.cap"];
const COMMANDS: [&str; 7] = [
    "one",
    "two x",
    "one x; two",
    "git push -f",
    "npm publish",
    "claude -p --model fable hi",
    "claude -p --model opus hi",
];
const CONDITIONS: [&str; 6] = [
    "command = 'one'",
    "command = 'two'",
    "command = 'list:shared'",
    "command = ['git', 'npm']",
    "args = 'x'",
    "host = 'claude-code'",
];

#[derive(Clone)]
struct Table {
    text: String,
    /// The rule that it overrides, if it gives a reason.
    may_loosen: Option<&'static str>,
}

#[derive(Clone)]
struct Stack {
    /// For each layer, its lists and its tables.
    layers: Vec<(&'static str, Vec<Table>)>,
    is_trusted: bool,
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    rng.choice(choices).unwrap()
}

fn table(rng: &mut Rng) -> Table {
    let (id, sealed, condition) = (pick(rng, &IDS), rng.u8(..3) == 0, pick(rng, &CONDITIONS));
    let actions = ["action = 'allow'", "action = 'warn'", "action = 'ask'", "action = 'deny'"];
    if rng.bool() {
        let rewrites = [
            "action = 'rewrite'\nto = 'one'",
            "action = 'rewrite'\nto = 'three'",
            "action = 'rewrite'\nadd = '-q'",
            "action = 'rewrite'\nceiling = 'light'",
            "action = 'rewrite'\nceiling = 'top'",
        ];
        let action = pick(rng, &[&actions[..], &actions[1..], &rewrites].concat());
        let text = format!("[[rule]]\nid = '{id}'\n{action}\nsealed = {sealed}\n{condition}\n");
        return Table { text, may_loosen: None };
    }
    let others = ["action = 'allow'", "action = 'rewrite'", "ceiling = 'top'", "ceiling = 'light'"];
    let change = pick(rng, &[&actions[..], &others].concat());
    let (reason, condition) = (pick(rng, &["why", "why", " "]), pick(rng, &["", condition]));
    let text = format!(
        "[[override]]\nrule = '{id}'\n{change}\nsealed = {sealed}\n\
         reason = '{reason}'\n{condition}\n"
    );
    Table { text, may_loosen: (reason == "why").then_some(id) }
}

impl Stack {
    fn random(rng: &mut Rng) -> Self {
        let lists = ["lists.shared = 'one'", "lists.shared = 'two'", "lists.shared = []", ""];
        let layer = |at| {
            let lists = pick(rng, if at == 0 { &lists[..2] } else { &lists });
            (lists, (0..rng.usize(..6)).map(|_| table(rng)).collect())
        };
        Self { layers: (0..FILES.len()).map(layer).collect(), is_trusted: rng.bool() }
    }

    fn without(&self, is_dropped: impl Fn(usize) -> bool) -> Self {
        let mut stack = self.clone();
        for (_, layer) in stack.layers.iter_mut().enumerate().filter(|(at, _)| is_dropped(*at)) {
            *layer = ("", Vec::new());
        }
        stack
    }

    fn texts(&self) -> Vec<String> {
        let text = |(lists, tables): &(&str, Vec<Table>)| {
            tables.iter().fold(format!("{lists}\n"), |text, table| text + &table.text)
        };
        self.layers.iter().map(text).collect()
    }

    fn load(&self, world: &World) -> Policy {
        for (file, text) in FILES.iter().zip(self.texts()) {
            world.file(file, text);
        }
        let situation = Situation::in_folder(HostName::ClaudeCode, &world.project);
        let situation = Situation { orchestrator: Some(HostName::Paseo), ..situation };
        let mut policy = Policy::load(&situation, &System::isolated(&world.home));
        assert!(policy.broken.is_empty(), "{:?}", policy.broken);
        policy.layers[PROJECT].trusted |= self.is_trusted;
        policy
    }
}

fn for_each_stack(test: impl Fn(&World, &Stack, &mut Rng) -> usize) {
    let world = World::new();
    let run = |seed| {
        let mut rng = Rng::with_seed(seed);
        test(&world, &Stack::random(&mut rng), &mut rng)
    };
    let comparisons: usize = (0..STACKS).map(run).sum();
    assert!(comparisons > STACKS as usize, "only {comparisons} cases were compared");
}

fn call(world: &World, command: &str) -> Call {
    Call::new(HostName::ClaudeCode, "Bash".into(), &world.project, Action::Shell(command.into()))
}

/// Asserts that `whole` keeps each chosen objection of `part`, and returns how many there were.
fn keeps(
    world: &World,
    part: &Stack,
    whole: &Stack,
    is_chosen: impl Fn(&Finding) -> bool,
) -> usize {
    let system = System::isolated(&world.home);
    let (before, after) = (part.load(world), whole.load(world));
    let tier = |finding: &Finding| finding.rewrite.as_ref().and_then(|rewrite| rewrite.tier);
    let mut compared = 0;
    for command in COMMANDS {
        let call = call(world, command);
        let effects = analyse(&call, &system, hx_hook::hosts::read_client).unwrap().effects;
        let later = decide(&after, &call, &effects, &Need::ALL, &system).findings;
        for old in decide(&before, &call, &effects, &Need::ALL, &system)
            .findings
            .iter()
            .filter(|f| is_chosen(f))
        {
            let is_as_strict = |new: &Finding| {
                new.origin == old.origin && new.verdict >= old.verdict && tier(new) <= tier(old)
            };
            let verdict = Request::recalled(call.clone()).judge(&after, &system).decision.verdict();
            assert!(
                later.iter().any(is_as_strict) && verdict >= old.verdict,
                "`{command}` lost {old:?} in:\n{}",
                whole.texts().join("----\n")
            );
            compared += 1;
        }
    }
    compared
}

#[test]
fn no_lower_layer_weakens_a_sealed_rule() {
    for_each_stack(|world, stack, rng| {
        let first_lower = rng.usize(1..FILES.len());
        keeps(world, &stack.without(|at| at >= first_lower), stack, |finding| finding.sealed)
    });
}

#[test]
fn nothing_weakens_a_rule_without_an_override() {
    for_each_stack(|world, stack, rng| {
        let first_lower = rng.usize(1..FILES.len());
        let lower = (first_lower..FILES.len()).filter(|&at| at != PROJECT || stack.is_trusted);
        let overridden: Vec<_> =
            lower.flat_map(|at| &stack.layers[at].1).filter_map(|table| table.may_loosen).collect();
        let higher = stack.without(|at| at >= first_lower);
        keeps(world, &higher, stack, |finding| !overridden.contains(&finding.rule))
    });
}

#[test]
fn an_untrusted_project_weakens_no_layer_above_or_below_it() {
    for_each_stack(|world, stack, _| {
        let stack = Stack { is_trusted: false, ..stack.clone() };
        keeps(world, &stack.without(|at| at == PROJECT), &stack, |_| true)
    });
}

#[test]
fn order_never_matters() {
    for_each_stack(|world, stack, rng| {
        let outcomes = |stack: &Stack| {
            let (policy, system) = (stack.load(world), System::isolated(&world.home));
            COMMANDS.map(|command| {
                let decision =
                    Request::recalled(call(world, command)).judge(&policy, &system).decision;
                let deciding = decision.deciding().map(|finding| (finding.rule, finding.sealed));
                let runs =
                    decision.rewritten.as_ref().filter(|_| decision.verdict() < Verdict::Deny);
                (decision.verdict(), deciding, runs.map(ToString::to_string))
            })
        };
        let mut shuffled = stack.clone();
        shuffled.layers.iter_mut().for_each(|(_, tables)| rng.shuffle(tables));
        assert_eq!(outcomes(stack), outcomes(&shuffled), "{}", stack.texts().join("----\n"));
        COMMANDS.len()
    });
}
