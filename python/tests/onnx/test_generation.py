"""Generation, with small decoders in the forms that exporters give them."""

import json

import numpy as np
import onnx
import pytest
from onnx_models import make, normal, runtime

import postfuse
from postfuse._cli import main
from postfuse.generation import Decoder, Generator, Sampler, decoder

tokenizers = pytest.importorskip("tokenizers")

VOCABULARY, END, CONTEXT = 257, 256, 60
WEIGHTS = {
    "table": normal(VOCABULARY, 32),
    "places": normal(CONTEXT, 32),
    "mixer": normal(32, 32, scale=0.2),
    "head": normal(32, VOCABULARY),
    # The model never ends a completion by itself.
    "bias": np.float32([0] * END + [-1e4]),
}
SPLIT = """split = Reshape(x, heads)
    q = Transpose<perm = [0, 2, 1, 3]>(split)
    split_mixed = Reshape(mixed, heads)
    v = Transpose<perm = [0, 2, 1, 3]>(split_mixed)"""
MERGE = """turned = Transpose<perm = [0, 2, 1, 3]>(blend)
    y = Reshape(turned, merged)"""
ATTENTION = {
    "optimum": f"""{SPLIT}
        keys = Concat<axis = -2>(past_key, q)
        present_key = Identity(keys)
        present_value = Concat<axis = 2>(past_value, v)
        before = Shape<start = 2, end = 3>(past_key)
        total = Shape<start = 2, end = 3>(keys)
        rows = Range(before, total, one)
        columns = Range(zero, total, one)
        column = Unsqueeze(rows, ones)
        is_seen = LessOrEqual(columns, column)
        transposed = Transpose<perm = [0, 1, 3, 2]>(keys)
        products = MatMul(q, transposed)
        scores = Mul(products, quarter)
        masked = Where(is_seen, scores, lowest)
        chances = Softmax(masked)
        blend = MatMul(chances, present_value)
        {MERGE}""",
    "genai": """sums = ReduceSum<keepdims = 0>(attention_mask, ones)
        last = Sub(sums, one)
        lasts = Cast<to = 6>(last)
        extents = Shape(attention_mask)
        extent = Gather(extents, one)
        total = Cast<to = 6>(extent)
        y, present_key, present_value = com.microsoft.GroupQueryAttention
            <num_heads = 2, kv_num_heads = 2>
            (x, x, mixed, past_key, past_value, lasts, total)""",
    "attention": f"""{SPLIT}
        blend, present_key, present_value = Attention<is_causal = 1>
            (q, q, v, "", past_key, past_value)
        {MERGE}""",
}


def make_decoder(form):
    cache = "float[batch, 2, past, size]"
    return make(
        f"""({cache} past_key, {cache} past_value, int64[batch, length] input_ids,
            int64[batch, total] attention_mask, int64[batch, length] position_ids)
        => (float[] logits, float[] present_key, float[] present_value)""",
        f"""words = Gather(table, input_ids)
        positions = Gather(places, position_ids)
        x = Add(words, positions)
        mixed = MatMul(x, mixer)
        {ATTENTION[form]}
        hidden = Add(x, y)
        unbiased = MatMul(hidden, head)
        logits = Add(unbiased, bias)""",
        opset=23,
        **WEIGHTS,
        **{"heads": [0, 0, 2, 16], "merged": [0, 0, 32], "zero": 0, "one": 1},
        **{"ones": [1], "quarter": 0.25, "lowest": -1e30},
    )


def expected_logits(tokens):
    """With no cache."""
    empty, ids = np.zeros((1, 2, 0, 16), np.float32), np.array([tokens])
    feeds = {"past_key": empty, "past_value": empty, "input_ids": ids}
    feeds |= {"attention_mask": ids * 0 + 1, "position_ids": np.arange(ids.size)[None]}
    return runtime(make_decoder("genai"), feeds)[0][0, -1]


def write_folder(path, form="genai", **tokenizer_config):
    onnx.save(make_decoder(form), path / "model.onnx")
    model = {"context_length": CONTEXT, "vocab_size": VOCABULARY, "eos_token_id": END}
    name, config = (
        "genai_config.json",
        {"model": model | {"decoder": {"head_size": 16}}},
    )
    if form != "genai":
        name, config = "config.json", {"max_position_embeddings": CONTEXT} | model
        config |= {"hidden_size": 32, "num_attention_heads": 2}
    (path / name).write_text(json.dumps(config), "utf-8-sig")
    (path / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))

    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {letter: at for at, letter in enumerate(alphabet)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(
        add_prefix_space=False
    )
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save(str(path / "tokenizer.json"))
    return tokenizer


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
@pytest.mark.parametrize("form", ATTENTION)
def test_steps_agree_with_a_whole_pass(tmp_path, monkeypatch, form, target):
    monkeypatch.setattr(decoder, "_FIRST_CAPACITY", 8)
    monkeypatch.setattr(decoder, "_MAX_STEP_TOKENS", 6)
    write_folder(tmp_path, form)
    model, tokens = Decoder(tmp_path, target=target), list(range(100, 140))
    session = model.start()
    for end in 3, 4, 5, 19, 20, 21, 40:
        found = session.feed(tokens[session.length : end])
        np.testing.assert_allclose(found, expected_logits(tokens[:end]), 1e-4, 1e-4)
    assert model.model.compilations == 1
    assert model.is_in_place == (form != "attention")
    # The kernel that computes a new value stores it in the cache.
    remarks = [x for x in model.model.remarks if x.name == "update-in-place"]
    assert not model.is_in_place or "before the whole" not in str(remarks)
    assert isinstance(session._caches[0], postfuse.DeviceTensor) == (target != "cpu")
    with pytest.raises(postfuse.Error, match="at most 60 tokens, the model's context"):
        session.feed(tokens)


def test_the_next_length_is_prepared_during_a_step_on_the_gpu(tmp_path, monkeypatch):
    write_folder(tmp_path)
    model, futures = Decoder(tmp_path, target="vulkan"), []
    submit = decoder._ahead.submit
    monkeypatch.setattr(decoder._ahead, "submit", lambda *x: futures.append(submit(*x)))
    model.start().feed([1, 2])
    assert [future.exception() for future in futures] == [None]


def test_text_streams_in_whole_characters(tmp_path):
    tokenizer = write_folder(tmp_path)
    generator = Generator(tmp_path)
    completion = generator.stream("héllo", max_tokens=12)
    pieces, tokens = list(completion), tokenizer.encode("héllo").ids
    assert completion.prompt_tokens == tokens
    for token in completion.tokens:
        assert token == expected_logits(tokens).argmax()
        tokens.append(token)
    assert "".join(pieces) == completion.text == tokenizer.decode(completion.tokens)
    assert (len(completion.tokens), completion.stop_reason) == (12, "max_tokens")
    assert list(generator._text.decode([], tokenizer.encode("a€").ids)) == ["a", "€"]

    completion = generator.stream("x" * (CONTEXT - 2))
    list(completion)
    assert (len(completion.tokens), completion.stop_reason) == (3, "context")
    with pytest.raises(postfuse.Error, match="context of 60 tokens, got 61"):
        generator.stream("x" * 61)


def test_a_stop_token_ends_the_text(tmp_path):
    first = int(expected_logits(write_folder(tmp_path).encode("a").ids).argmax())
    (tmp_path / "generation_config.json").write_text(f'{{"eos_token_id": [{first}]}}')
    completion = Generator(tmp_path).stream("a")
    assert (list(completion), completion.stop_reason) == ([], "end")


def test_chat_template(tmp_path):
    template = (
        "{% for m in messages %}{{ m.role }}:{{ m.content + eos_token }}{% endfor %}"
    )
    tokenizer = write_folder(tmp_path, chat_template=template, eos_token="<end>")
    generator = Generator(tmp_path)
    for raw, text in (False, "user:{{ 1 }}<end>"), (True, "{{ 1 }}"):
        found = generator.stream("{{ 1 }}", raw=raw).prompt_tokens
        assert found == tokenizer.encode(text).ids


@pytest.mark.parametrize(
    ("settings", "chances"),
    [
        ({}, [0, 1, 0, 0]),
        ({"seed": 0}, [0.1, 0.4, 0.2, 0.3]),
        ({"seed": 0, "temperature": 0.5}, np.array([1, 16, 4, 9]) / 30),
        ({"seed": 0, "top_k": 3}, np.array([0, 4, 2, 3]) / 9),
        ({"seed": 0, "top_p": 0.6}, np.array([0, 4, 0, 3]) / 7),
        ({"seed": 0, "top_k": 2, "top_p": 0.5}, [0, 1, 0, 0]),
    ],
)
def test_sampling(settings, chances):
    sampler, logits = Sampler(**settings), np.log([0.1, 0.4, 0.2, 0.3])
    counts = np.bincount([sampler(logits) for _ in range(2000)], minlength=4)
    np.testing.assert_allclose(counts / 2000, chances, atol=0.03)
    np.testing.assert_array_equal(counts == 0, np.equal(chances, 0))


def test_command(tmp_path, capsys):
    write_folder(tmp_path, "optimum")
    flags = ["--prompt", "hi", "--max-tokens", "9", "--temperature", "9", "--seed", "3"]
    assert main(["generate", str(tmp_path), *flags]) == 0
    out, err = capsys.readouterr()
    text = Generator(tmp_path).generate("hi", max_tokens=9, temperature=9, seed=3)
    assert out == f"{text}\n"
    assert "generated: 9 tokens at" in err


def test_gguf_is_named(tmp_path, capsys):
    (model := tmp_path / "model.gguf").write_bytes(b"GGUF\x03\0\0\0")
    for command in (
        ["run", model],
        *(["generate", x, "--prompt=a"] for x in (model, tmp_path)),
    ):
        assert main(list(map(str, command))) == 1
        assert "is a GGUF file" in capsys.readouterr().err
