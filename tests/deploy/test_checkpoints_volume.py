from pathlib import Path

import yaml

_MANIFEST = Path(__file__).parents[2] / "deploy" / "kubernetes" / "auditor.yaml"


def test_the_auditors_share_a_volume_that_kubernetes_gives_to_their_group():
    by_kind = {each["kind"]: each["spec"] for each in yaml.safe_load_all(_MANIFEST.read_text())}
    pod = by_kind["Deployment"]["template"]
    assert by_kind["PersistentVolumeClaim"]["accessModes"] == ["ReadWriteOnce"]
    assert pod["spec"]["securityContext"]["fsGroup"] == 10001
    (together,) = pod["spec"]["affinity"]["podAffinity"].popitem()[1]
    assert together["topologyKey"] == "kubernetes.io/hostname"
    assert together["labelSelector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
