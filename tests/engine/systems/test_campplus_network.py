import os
import subprocess
import sys

import kaldi_native_fbank
import numpy as np
import onnx
import pytest

from benchmarks.engine.extractor import microphone_sounds, sherpa_extractor
from engine.errors import InputError
from engine.features.filterbank import log_filterbank
from engine.progress import silent
from engine.systems import campplus, embedding_network
from engine.systems.campplus import checked_campplus, download_campplus, probe
from engine.systems.embedding_network import SEGMENT_POOLING, Network
from tests.campplus import campplus_file, campplus_weights, needs_campplus
from tests.campplus.architecture import METADATA, exported
from tests.campplus.hub import RESOLVE, stand_in_hub
from tests.engine.systems.networks import tiny_network
from tests.shared import needs_shared


@pytest.fixture(scope="module")
def network():
    return Network(campplus_file().read_bytes())


@pytest.fixture
def labelled(tmp_path):
    def make(metadata, input_name="x", **options):
        model = onnx.load(tiny_network(tmp_path / "tiny.onnx", input_name, **options))
        onnx.helper.set_model_props(model, metadata)
        return Network(model.SerializeToString())

    return make


@pytest.fixture
def download(monkeypatch):
    def from_hub(endpoint, progress=silent):
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        return download_campplus(progress)

    return from_hub


@pytest.mark.parametrize(
    ("metadata", "input_name", "family"),
    [
        (METADATA, "x", "3d-speaker"),
        (METADATA, "feats", "3d-speaker"),
        ({"framework": "wespeaker", "sample_rate": "16000", "normalize_samples": "0"}, "x", "wespeaker"),
        ({"framework": "pytorch"}, "feats", "wespeaker"),
        ({}, "feature", "3d-speaker"),
    ],
)
def test_the_family_goes_by_metadata_before_the_input_name(labelled, metadata, input_name, family):
    assert labelled(metadata, input_name).family() == family


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"framework": "nemo", "feature_normalize_type": "per_feature"}, "features of “nemo”"),
        ({"sample_rate": "8000"}, "sample_rate 8000"),
        ({"normalize_samples": "0"}, "normalize_samples 0"),
        ({"feature_normalize_type": "per_feature"}, "feature_normalize_type per_feature"),
    ],
)
def test_an_export_that_needs_other_features_is_refused_for_that_and_not_its_shape(labelled, change, cause):
    network = labelled(METADATA | change, bands=64)
    for attempt in (network.family, network.check):
        with pytest.raises(InputError, match=cause):
            attempt()


@needs_campplus
def test_the_built_network_gives_the_vector_that_pytorch_gave(network):
    expected = np.array(campplus.PROBE_VECTOR.split(), float) / 1e5
    assert network.embed(probe()) == pytest.approx(expected, abs=2e-5)
    assert checked_campplus(network) is network


@needs_campplus
def test_the_quicker_pooling_is_used_and_changes_no_vector(network, monkeypatch):
    assert network.content.count(SEGMENT_POOLING % 1) == 52
    pieces = [probe()[:frames] for frames in (50, 200, 201, 330)]
    quick = np.array([network.embed(piece) for piece in pieces])
    monkeypatch.setattr(embedding_network, "SEGMENT_POOLING", b"found in no network %c")
    untouched = Network(network.content)
    assert quick == pytest.approx(np.array([untouched.embed(piece) for piece in pieces]), abs=1e-5)


@needs_campplus
def test_weights_rounded_to_half_precision_are_recognised():
    weights = campplus_weights()
    rounded = {name: w.astype("f2").astype("f4") for name, w in weights.items() if w.ndim > 1}
    checked_campplus(Network(exported(weights | rounded)))


@needs_campplus
@pytest.mark.parametrize(("layers", "change"), [("weight", 0.001), ("dense.linear", 0.01)])
def test_a_fine_tuned_copy_is_refused(layers, change):
    weights, random = campplus_weights(), np.random.default_rng(0)
    tuned = {n: w * random.normal(1, change, w.shape).astype("f4") for n, w in weights.items() if layers in n}
    with pytest.raises(InputError, match="does not have the weights"):
        checked_campplus(Network(exported(weights | tuned)))


def test_another_network_is_refused_whatever_its_metadata_says(labelled):
    with pytest.raises(InputError, match="does not have the weights"):
        checked_campplus(labelled(METADATA))


@needs_campplus
@needs_shared
def test_real_speech_gives_the_vectors_of_sherpa_onnx(network):
    # Its own onnxruntime may be one that is right only on whole segments of 200 frames.
    samples = microphone_sounds(1)[0][: 1000 * 160]
    theirs = np.array(sherpa_extractor(campplus_file(), 1)(samples))
    theirs /= np.linalg.norm(theirs)
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.mel_opts.num_bins, options.mel_opts.high_freq = 80, -400
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16000, samples.tolist())
    kaldi.input_finished()
    their_bands = np.array([kaldi.get_frame(frame) for frame in range(1000)])
    assert network.embed(their_bands) == pytest.approx(theirs, abs=1e-4)
    # Its bands end at 7.6 kHz, and ours at 8 kHz as 3D-Speaker's own do, which gives cosines of about 0.9.
    assert network.embed(log_filterbank(samples, "povey")) @ theirs > 0.8


@needs_campplus
@pytest.mark.parametrize("sized", [True, False])
def test_the_download_follows_the_redirect_and_reports_progress(network, download, sized):
    fractions = []
    with stand_in_hub(network.content, sized=sized) as endpoint:
        got = download(f"{endpoint}/", lambda fraction, _: fractions.append(fraction))
    assert got.sha256 == network.sha256
    assert fractions == sorted(fractions) and len(fractions) > 50 and 0.95 < fractions[-1] <= 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 403}, "answered 403 Forbidden"),
        ({"status": 503}, "answered 503"),
        ({"kind": "text/html; charset=utf-8"}, "a web page"),
        ({"sent": 1000}, "connection broke off"),
        ({"sent": 1000, "stall": True}, r"connection broke off \(.*timed out"),
        ({"sent": 1000, "sized": False}, "not a whole ONNX model"),
        ({"sent": 0, "sized": False}, "not a whole ONNX model"),
        ({}, "does not have the weights"),
    ],
)
def test_a_failed_download_says_why_and_how_to_go_on(labelled, download, monkeypatch, fault, cause):
    if "stall" in fault:
        monkeypatch.setattr(campplus, "STALL_SECONDS", 1)
    with (
        stand_in_hub(labelled(METADATA).content, **fault) as endpoint,
        pytest.raises(InputError, match=cause) as refusal,
    ):
        download(endpoint)
    assert endpoint + RESOLVE in str(refusal.value)
    assert "hasr get campplus --from FILE" in str(refusal.value)


def test_no_connection_says_how_to_go_on(download):
    with stand_in_hub(b"") as endpoint:
        pass
    with pytest.raises(InputError, match=r"connection failed .* --from FILE"):
        download(endpoint)


def test_an_endless_download_is_stopped(download, monkeypatch):
    monkeypatch.setattr(campplus, "MOST_NETWORK_BYTES", 1000)
    with stand_in_hub(bytes(2000)) as endpoint, pytest.raises(InputError, match="far more"):
        download(endpoint)


def test_progress_can_cancel_the_download(download):
    class Cancelled(Exception):
        pass

    def cancel(fraction, _):
        if fraction:
            raise Cancelled

    with stand_in_hub(bytes(2000)) as endpoint, pytest.raises(Cancelled):
        download(endpoint, cancel)


def test_onnxruntime_is_told_not_to_report_its_use(labelled, monkeypatch):
    labelled({}).check()  # loads it while the switch is still as it was
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    labelled({}).check()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_the_runtime_and_the_download_clients_load_only_when_used():
    script = "import sys, engine.systems.campplus; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"onnxruntime", "httpx2", "huggingface_hub"} & set(loaded)
