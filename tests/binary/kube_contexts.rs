//! The condition `kube_context`. No command here is ever run.

use crate::layers::{ACCOUNT, allow, rule};
use crate::world::{Answer, World};
use serde_json::json;

fn in_dev(policy: &str) -> World {
    let world = World::new();
    world.file("~/.kube/config", "\u{feff}kind: Config\r\ncurrent-context: \"dev\" # mine\r\n");
    world.file("~/prod.json", r#"{ "current-context": "prod-eu" }"#);
    world.file("~/plain.yml", "current-context: ''\n").file("~/broken.yml", "a: [");
    world.file(ACCOUNT, policy);
    world
}

#[test]
fn the_context_is_the_one_that_the_program_would_use() {
    in_dev(&rule("own", "deny", "kube_context = 'prod*'\nargs = 'go'")).judges(
        r#"
        allow kubectl go
        allow timeout 5 kubectl go
        deny  kubectl --context prod go
        deny  kubectl go --context=dev --context=prod
        deny  helm upgrade go --kube-context prod
        deny  HELM_KUBECONTEXT=prod helm upgrade go
        deny  flux --context prod go
        deny  kubectl --kubeconfig ~/prod.json go
        allow kubectl --kubeconfig ~/prod.json --context dev go
        deny  KUBECONFIG=~/prod.json kubectl go
        deny  export KUBECONFIG=~/gone:~/plain.yml:~/prod.json:~/.kube/config; k go
        allow KUBECONFIG=~/.kube/config:~/prod.json kubectl go
        allow KUBECONFIG=~/prod.json; kubectl go
        deny  kubectl config use-context prod && kubectl go
        deny  kubectl config set current-context prod; helm upgrade go
        deny  (kubectx prod); kubectl go
        allow kubectl go; kubectx prod
        allow kubectx prod && kubectx dev && kubectl go
        deny  kubectx prod; kubectx dev; kubectl go
        allow kubectx prod; kubectl --context dev go
        allow kubectx prod; helm lint go; helm template go; echo go
        deny  kubectl --context prod exec api -- go go
        ask   kubectx -; kubectl go
        ask   kubectl --context "$(cat name)" go
        ask   kubectl --server https://localhost:1 go
        ask   kubectl --kubeconfig ~/broken.yml go
        ask   kubectl --kubeconfig ~/gone go
        ask   aws eks update-kubeconfig --name a && kubectl go
        ask   cp ~/prod.json a.yml && kubectl --kubeconfig a.yml go
        ask   kubectl config use-context dev && kubectl --kubeconfig ~/prod.json go
        ask   ssh localhost kubectl go
        "#,
    );
}

#[test]
fn the_agents_own_kubeconfig_counts() {
    let world = in_dev(&rule("own", "deny", "kube_context = 'prod*'"));
    let verdict = |command: &str| {
        let mut hook = world.command(&["hook", "claude-code"]);
        hook.env("KUBECONFIG", format!("{0}/plain.yml:{0}/prod.json", world.home));
        let payload = world.payload("Bash", json!({ "command": command }));
        Answer::of(hook.write_stdin(payload.to_string())).verdict
    };
    assert_eq!(verdict("kubectl get pods"), "deny");
    assert_eq!(verdict("unset KUBECONFIG; kubectl get pods"), "allow");
}

#[test]
fn an_unknown_context_lifts_no_rule() {
    in_dev(&allow("kubernetes.delete", "kube_context = 'dev'")).judges(
        "allow kubectl delete ns shop
        ask kubectl delete ns shop --context prod
        ask kubectl delete ns shop --context $(cat name)
        ask kubectx -; kubectl delete ns shop
        ask minikube delete",
    );
}
