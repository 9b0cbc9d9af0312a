"""Each explainer against an independent calculation."""

from itertools import permutations

import numpy as np
import pytest
from pretrained import SENTENCEPIECE, WORDPIECE, classifier

import faithlab

pytestmark = pytest.mark.models
TEXT = "not bad at all"  # one WordPiece a word
LONGER = "a much longer sentence that forces the other one to be padded"


def inputs(name, text=TEXT):
    return classifier(name)._network.tokenizer(text, return_tensors="pt")


def explain(method, **options):
    return classifier(WORDPIECE).explain([LONGER, TEXT], method, **options)[method][1]


@pytest.mark.parametrize("output", ["prediction", "loss"])
def test_gradient_methods_match_autograd(output):
    import torch

    model = classifier(WORDPIECE).model
    vectors = model.get_input_embeddings()(inputs(WORDPIECE)["input_ids"]).requires_grad_()
    logits = model(inputs_embeds=vectors).logits
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0]))
    (logits.max() if output == "prediction" else -loss).backward()
    x, g = vectors.detach()[0, 1:-1].numpy(), vectors.grad[0, 1:-1].numpy()
    expected = {}
    for family, full in {
        "saliency": abs(g),
        "input x gradient": x * g,
        "guided backprop": g,
    }.items():
        expected[f"{family} (L2, {output})"] = np.linalg.norm(full, axis=1)
        expected[f"{family} (mean, {output})"] = full.mean(axis=1)
    expected |= {"activation": np.linalg.norm(x, axis=1), "activation (mean)": x.mean(axis=1)}
    found = classifier(WORDPIECE).explain([LONGER, TEXT], expected, labels=[1, "NEGATIVE"])
    for name, values in expected.items():
        np.testing.assert_allclose(found[name][1], values, rtol=2e-3, atol=1e-7, err_msg=name)


def test_a_mean_that_layer_normalisation_cancels_is_exactly_zero():
    # Adding a constant to an embedding changes nothing, so the gradient's entries sum to 0.
    assert explain("guided backprop (mean)").tolist() == [0, 0, 0, 0]
    assert explain("input × gradient (mean)").all()


def test_integrated_gradients_sum_to_the_change_in_the_logit():
    model = classifier(WORDPIECE)
    full, blank = (model.model(**inputs(WORDPIECE, t)).logits[0, 1] for t in (TEXT, "[MASK]" * 4))
    [scores] = model.explain([TEXT], "integrated gradients (mean)", steps=96).popitem()[1]
    assert scores.sum() * 768 == pytest.approx(float(full - blank), rel=0.01)


@pytest.mark.parametrize("name", [WORDPIECE, SENTENCEPIECE])
def test_attention_and_rollout_match_a_direct_calculation(name):
    model, text = classifier(name), "the film is good"
    assert model.subword_counts([text])[0].tolist() == [1] * 4
    layers = model.model(**inputs(name, text), output_attentions=True).attentions
    heads = [layer[0].mean(0).numpy() for layer in layers]
    row = np.eye(6)[0]
    for layer in reversed(heads):
        row = (row @ layer + row) / 2
    found = model.explain([LONGER, text], ["attention", "rollout"])
    np.testing.assert_allclose(found["attention"][1], heads[-1][0, 1:-1], atol=1e-4)
    np.testing.assert_allclose(found["rollout"][1], row[1:-1], atol=1e-4)


def confidence(kept):
    return classifier(WORDPIECE)([" ".join(TEXT.split()[t] for t in sorted(kept))])[0, 1]


def test_sampled_shapley_values_approach_the_exact_ones():
    exact = np.zeros(4)
    for order in permutations(range(4)):
        for place, word in enumerate(order):
            exact[word] += (confidence(order[: place + 1]) - confidence(order[:place])) / 24
    [found] = classifier(WORDPIECE).explain([TEXT], "Shapley", shapley_samples=1500)["Shapley"]
    np.testing.assert_allclose(found, exact, atol=0.06)
    assert found.sum() == pytest.approx(confidence(range(4)) - confidence([]), abs=1e-4)


def test_lime_recovers_an_additive_model():
    from faithlab.hf.sampling import sampled_scores

    weights = np.array([0.3, -0.1, 0.0, 0.15])
    model = faithlab.Erasable(lambda _, keep: 0.5 + keep @ weights, [4], parts=[list("abcd")])
    np.testing.assert_allclose(sampled_scores(model, "LIME", 1000, 0)[0], weights, atol=0.005)


def test_sampling_is_repeatable_and_leaves_the_global_generator_alone():
    import torch

    state = torch.get_rng_state()
    alone = classifier(WORDPIECE).explain([TEXT], "LIME", lime_samples=12)["LIME"][0]
    np.testing.assert_array_equal(explain("LIME", lime_samples=12), alone)
    assert not np.allclose(explain("LIME", lime_samples=12, seed=1), alone)
    assert torch.equal(state, torch.get_rng_state())


def test_the_untrained_twin_is_repeatable_and_leaves_the_original_alone():
    model = classifier(WORDPIECE)
    first, second = (model.randomised(3)([TEXT]) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert first.max() < 0.7
    assert model.model(**inputs(WORDPIECE)).logits.softmax(1).max() > 0.99
