import huggingface_hub
import kaldi_native_fbank
import numpy as np
import pytest
import soxr

from engine.errors import InputError
from engine.recording import Pair
from engine.systems.cache import Cache
from engine.systems.catalogue import load_model, recipe_for, train
from engine.systems.embedding import embed_pieces, fit_wccn
from engine.systems.embedding_network import FilterBank, read_network
from tests.engine.systems.networks import tiny_network
from tests.engine.systems.speakers import RATE, speech


def prepared_recipe(system, overrides):
    return recipe_for(system, overrides).prepared()


@pytest.fixture
def network(tmp_path):
    return tiny_network(tmp_path / "tiny.onnx")


def test_a_trained_model_tells_strangers_apart_without_its_network_file(
    background, strangers, cache, network, tmp_path
):
    model = train("embedding", background, overrides={"network": network, "scenes": 8}, cache=cache)
    model.save(tmp_path / "model.npz")
    network.unlink()
    sides = [own[0] for own in strangers], [own[2] for own in strangers]
    llrs = load_model(tmp_path / "model.npz").score_matrix(*sides)
    assert llrs.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert llrs == pytest.approx(model.score_matrix(*sides, cache=cache), abs=1e-4)
    assert "pretrained wespeaker network" in model.describe()["Network"]


def test_without_a_background_a_network_gives_its_plain_cosine(strangers, network, tmp_path):
    pair = Pair((strangers[0][0],), strangers[0][1])
    train("embedding", [], overrides={"network": network}).save(tmp_path / "plain.npz")
    [direct], [saved] = (load_model(each).score([pair]) for each in (network, tmp_path / "plain.npz"))
    reader = prepared_recipe("embedding", {"network": network}).reader(Cache(tmp_path))
    bands = [reader.part(side).features(reader.front_ends[0]).values for side in strangers[0][:2]]
    first, second = map(read_network(str(network)).embed, bands)
    assert direct == saved
    assert (direct.llr, direct.cause) == (None, "")
    assert direct.raw == pytest.approx(first @ second, abs=1e-5)


def test_other_weights_under_the_same_name_make_another_recipe(network):
    first = prepared_recipe("embedding", {"network": network})
    tiny_network(network, seed=1)
    assert prepared_recipe("embedding", {"network": network}) != first
    with pytest.raises(InputError, match="SHA-256"):
        prepared_recipe("embedding", first.values())


@pytest.mark.parametrize(
    ("input_name", "given", "family"),
    [("feats", "auto", "wespeaker"), ("feature", "auto", "3d-speaker"), ("x", "3D-Speaker", "3d-speaker")],
)
def test_the_family_goes_by_the_input_name_unless_given(tmp_path, input_name, given, family):
    overrides = {"network": tiny_network(tmp_path / "a.onnx", input_name), "family": given}
    assert prepared_recipe("embedding", overrides).front_ends() == (FilterBank(family, loud_only=False),)


@pytest.mark.parametrize(
    ("family", "window", "scale"), [("wespeaker", "hamming", 32768), ("3d-speaker", "povey", 1)]
)
def test_each_family_gets_the_kaldi_features_that_its_own_code_asks_for(family, window, scale):
    talk = soxr.resample(speech(0, 0, 2), RATE, 16000)
    samples = np.append(talk, np.zeros(16000, np.float32))
    samples += np.random.default_rng(0).normal(0, 1e-3, len(samples))
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16000, (samples * scale).tolist())
    features = FilterBank(family).extract(samples)
    expected = [kaldi.get_frame(round((time - 0.0125) * 100)) for time in features.times]
    assert features.values == pytest.approx(np.array(expected), abs=0.01)
    assert 1.5 < features.seconds < 2.3


def test_pieces_are_spread_over_the_speech_and_ignore_a_fixed_filter(network):
    network, bands = read_network(str(network)), np.random.default_rng(0).normal(size=(6000, 80)).astype("f4")
    expected = np.array([network.embed(bands[1000:2000]), network.embed(bands[4000:5000])])
    assert embed_pieces(network, bands + np.arange(80, dtype="f4"), 2) == pytest.approx(expected, abs=1e-4)
    assert len(embed_pieces(network, bands[:30], 6)) == 1


def test_wccn_whitens_what_varies_within_speakers_only():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(4, 4))
    speakers = [20 * random.normal(size=4) + random.normal(size=(200, 4)) @ mixing for _ in range(50)]
    _, whitening = fit_wccn(speakers, shrinkage=0)
    assert (mixing @ whitening).T @ (mixing @ whitening) == pytest.approx(np.eye(4), abs=0.06)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: "", "needs its network setting"),
        (lambda path: path, "no such file"),
        (lambda path: "models/absent.onnx", "no such file"),
        (lambda path: path.write_text("weights") and path, "not a whole ONNX model"),
        (lambda path: tiny_network(path, bands=64), "any frames, 80"),
        (lambda path: tiny_network(path, pooled=False), "one vector for a recording"),
        (lambda path: tiny_network(path, "x"), "shows no family"),
    ],
)
def test_an_unusable_network_is_refused_before_any_audio_is_read(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        train("embedding", [], overrides={"network": make(tmp_path / "a.onnx")})


def test_a_hugging_face_name_gives_its_only_network_or_the_one_named(monkeypatch, network):
    listed = {"lab/one": ["README.md", "a.onnx"], "lab/two": ["a.onnx", "b.onnx"], "lab/none": ["a.pt"]}
    asked = []
    monkeypatch.setattr(huggingface_hub, "list_repo_files", listed.__getitem__)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *name: asked.append(name) or network)
    assert read_network("lab/one").content == read_network("lab/two:b.onnx").content == network.read_bytes()
    assert asked == [("lab/one", "a.onnx"), ("lab/two", "b.onnx")]
    for name, message in {"lab/two": "a.onnx, b.onnx", "lab/none": "no ONNX", "lab/x": "not supply"}.items():
        with pytest.raises(InputError, match=message):
            read_network(name)
