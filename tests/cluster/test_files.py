"""The two cluster files, through Ray's own launcher code. AWS is moto."""

import json
from pathlib import Path

import boto3
import pytest
import yaml
from moto import mock_aws
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.commands import _bootstrap_config
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.utils import ResourceRequestUtil

from rahgnn.errors import UserError
from rahgnn.pipeline.capacity import Capacity

ROOT = Path(__file__).parents[2]
HEAD_ALONE = [{"Alive": True, "NodeID": "head", "Resources": {"memory": 1e9}}]


def read(name="ray_cluster.yaml"):
    return yaml.safe_load((ROOT / "cluster" / name).read_text())


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    """The config as `ray up` completes it, and one instance of each node type."""
    with pytest.MonkeyPatch.context() as patch, mock_aws():
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # the launcher writes an SSH key there
        patch.setenv("MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION", "true")
        patch.chdir(ROOT)
        session = boto3.Session(region_name=read()["provider"]["region"])
        session.client("cloudformation").create_stack(
            StackName="rahgnn",
            TemplateBody=(ROOT / "cluster/roles.yaml").read_text(),
            Parameters=[
                {"ParameterKey": "CorpusBucket", "ParameterValue": "exports"},
                {"ParameterKey": "StoreBucket", "ParameterValue": "answers"},
            ],
            Capabilities=["CAPABILITY_NAMED_IAM"],
        )
        config = _bootstrap_config(read(), no_config_cache=True)
        provider, instances = AWSNodeProvider(config["provider"], config["cluster_name"]), {}
        for name, kind in config["available_node_types"].items():
            (instances[name],) = provider.create_node(kind["node_config"], {"ray-user-node-type": name}, 1).values()
        yield config, instances, session


def allowed(session, instance):
    """(action, resource) for all that the instance's role allows."""
    iam = session.resource("iam")
    (role,) = iam.InstanceProfile(instance.iam_instance_profile["Arn"].rpartition("/")[2]).roles
    documents = [policy.default_version.document for policy in role.attached_policies.all()]

    def each(value):
        return [value] if isinstance(value, str) else value

    statements = [statement for document in documents for statement in document["Statement"]]
    return {(action, on) for one in statements for action in each(one["Action"]) for on in each(one["Resource"])}


def test_the_root_file_is_the_aws_file():
    assert (ROOT / "ray_cluster.yaml").resolve() == ROOT.resolve() / "cluster/ray_cluster.yaml"


@pytest.mark.parametrize("name", ["ray_cluster.yaml", "on_premises.yaml"])
def test_file_passes_rays_schema_with_token_authentication_on(name):
    config = prepare_config(read(name))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())


def test_both_files_send_the_same_code_and_set_it_up_alike():
    aws, twin = read(), read("on_premises.yaml")
    for key in ("file_mounts", "head_setup_commands", "worker_setup_commands", "worker_start_ray_commands"):
        assert aws[key] == twin[key]


def test_each_node_type_launches_as_its_instance_type_and_only_cpu_workers_are_spot(launched):
    config, instances, _ = launched
    for name, instance in instances.items():
        assert instance.instance_type == config["available_node_types"][name]["node_config"]["InstanceType"]
        assert (instance.instance_lifecycle == "spot") == (name == "cpu")


def test_stated_resources_are_those_of_the_instance_types(launched):
    _, instances, session = launched
    stated = {name: kind["resources"] for name, kind in read()["available_node_types"].items()}

    def described(name):
        reply = session.client("ec2").describe_instance_types(InstanceTypes=[instances[name].instance_type])
        return reply["InstanceTypes"][0]

    assert stated == {
        "head": {"CPU": 0},
        "cpu": {"CPU": described("cpu")["VCpuInfo"]["DefaultVCpus"]},
        "gpu": {"CPU": 0, "GPU": described("gpu")["GpuInfo"]["Gpus"][0]["Count"]},
    }


@pytest.mark.parametrize("name", ["head", "cpu", "gpu"])
def test_role_reads_the_corpus_and_writes_only_the_store(launched, name):
    _, instances, session = launched
    rights = allowed(session, instances[name])
    assert {("s3:GetObject", "arn:aws:s3:::exports/*"), ("s3:ListBucket", "arn:aws:s3:::exports")} <= rights
    assert {(f"s3:{verb}Object", "arn:aws:s3:::answers/*") for verb in ("Get", "Put", "Delete")} <= rights
    assert {action for action, on in rights if "exports" in on} == {"s3:GetObject", "s3:ListBucket"}
    assert (("ec2:RunInstances", "*") in rights) == (name == "head")


def test_only_ssh_is_open_beyond_the_cluster(launched):
    _, instances, session = launched
    (group,) = {group["GroupId"] for instance in instances.values() for group in instance.security_groups}
    rules = session.resource("ec2").SecurityGroup(group).ip_permissions
    assert [(rule["FromPort"], rule["ToPort"]) for rule in rules if rule["IpRanges"] or rule["Ipv6Ranges"]] == [
        (22, 22)
    ]
    assert {pair["GroupId"] for rule in rules for pair in rule["UserIdGroupPairs"]} == {group}


@pytest.mark.parametrize(
    ("work", "started"),
    [("none", {}), ("evidence", {"cpu": 8}), ("training", {"gpu": 2}), ("inference", {"gpu": 2})],
)
def test_autoscaler_starts_from_zero_only_the_node_type_that_the_work_needs(launched, work, started):
    config = {key: value for key, value in launched[0].items() if key != "head_node"}
    capacity = Capacity.of(HEAD_ALONE, config)
    crews = {"training": capacity.training(None), "inference": capacity.inference(1000)}
    demands = {name: [{"CPU": crew.cpus, "GPU": crew.gpus}] * crew.workers for name, crew in crews.items()}
    demands |= {"none": [], "evidence": [{"CPU": 1}] * 200}
    scaling = AutoscalingConfig(config, skip_content_hash=True)
    request = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=scaling.get_node_type_configs(),
        max_num_nodes=scaling.get_max_num_nodes(),
        resource_requests=ResourceRequestUtil.group_by_count([ResourceRequestUtil.make(one) for one in demands[work]]),
    )
    launches = ResourceDemandScheduler().schedule(request).to_launch
    assert {launch.instance_type: launch.count for launch in launches} == started


def test_a_job_plans_for_gpus_before_any_worker_is_up(launched):
    on_the_head = yaml.safe_load(json.dumps(launched[0]))
    capacity = Capacity.of(HEAD_ALONE, on_the_head)
    assert (capacity.cpus, capacity.gpus) == (128, 2)
    assert capacity.training(None)[:3] == (2, 0, 0.51)
    assert capacity.inference(1000)[:3] == (4, 0, 0.49)
    with pytest.raises(UserError, match="can have 2"):
        capacity.training(3)


def test_a_worker_that_is_up_is_not_counted_twice():
    up = [{"Alive": True, "NodeID": "a", "Resources": {"GPU": 1.0}}]
    lost = [{"Alive": False, "NodeID": "b", "Resources": {"CPU": 16.0}}]
    capacity = Capacity.of(HEAD_ALONE + up + lost, read())
    assert (capacity.cpus, capacity.gpus, capacity.kept_from_evidence()) == (128, 2, ["a"])


def test_with_no_gpu_workers_allowed_the_model_runs_on_cpus():
    config = read()
    config["available_node_types"]["gpu"]["max_workers"] = 0
    capacity = Capacity.of(HEAD_ALONE, config)
    assert capacity.training(None).gpus == capacity.inference(1000).gpus == 0


def test_the_clusters_limit_on_workers_bounds_each_node_type():
    assert Capacity.of(HEAD_ALONE, read() | {"max_workers": 1}).training(None).workers == 1
