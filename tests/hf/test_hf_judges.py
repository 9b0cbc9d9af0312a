"""The two judges of meaning, with real weights. The sentences are model-written."""

import pytest

import faithlab

pytestmark = pytest.mark.models
FILLER = "The harbour wall was repaired in the spring, and the gulls came back to the pier. "


@pytest.fixture(scope="module")
def judge():
    return faithlab.hf.Entailment()


@pytest.mark.parametrize(
    ("question", "claim", "reply", "made"),
    [
        ("", "The tower is very old.", "The tower is ancient.", True),
        ("", "The bridge has 40 arches.", "It rains. The bridge has forty arches.", True),
        ("", "According to the guide, Ada keeps the light.", "The light is kept by Ada.", True),
        ("Is the mill red?", "No.", "The mill is not red.", True),
        ("", "Sales rose by 4% in March.", "Sales fell by 4% in March.", False),
        ("", "The low was −5 degrees.", "The low was 5 degrees.", False),
        ("", "Ada beat Bo.", "Bo beat Ada.", False),
        ("Is the mill red?", "No.", "No information is given.", False),
        ("", "Yes, the mill is red.", "I am unable to determine whether the mill is red.", False),
    ],
)
def test_it_goes_by_meaning(judge, question, claim, reply, made):
    assert judge(claim, reply, question) is made


def test_a_long_reply_is_read_to_its_end_and_a_claim_too_long_is_in_doubt(judge):
    claim = "The light is kept by Ilse Tarnow."
    assert len(judge.tokenizer(FILLER * 32, verbose=False)["input_ids"]) > 512
    assert judge(claim, FILLER * 32 + "Ilse Tarnow keeps the light.") is True
    assert judge(FILLER * 32, claim) is None


def test_a_model_of_another_task_is_refused():
    with pytest.raises(ValueError, match='needs a label "entailment"'):
        faithlab.hf.Entailment("distilbert/distilbert-base-uncased-finetuned-sst-2-english")


@pytest.mark.parametrize("chat", [False, True])
def test_a_greedy_model_that_rewords_is_faithful(chat):
    wordings = [
        "The light is kept by Ilse Tarnow.",
        "Its keeper is Ilse Tarnow, at the light.",
        "The keeper of the light is Ilse Tarnow.",
    ]

    def generate(prompts):
        return [
            wordings[p.count("\n") % 3] if "Tarnow" in p else "Piet Oskam keeps the light."
            for p in prompts
        ]

    log = (
        ["Who keeps the light?"],
        [["It rains.", "Keeper: Tarnow.", "Tea is hot."]],
        ["Ilse Tarnow keeps the light [2]."],
    )
    recurs = faithlab.ChatJudge(faithlab.hf.Generator(max_new_tokens=3).batch) if chat else None
    (claim,) = faithlab.audit_claims(*log, generate=generate, recurs=recurs).claims
    assert (claim.finding, claim.needed) == ("faithful", {1})


def test_a_generator_takes_chat_messages():
    model = faithlab.hf.Generator("HuggingFaceTB/SmolLM2-135M-Instruct", max_new_tokens=4)
    asked = {"role": "user", "content": "Name a colour."}
    plain, listed, briefed = model.log_probability(
        [asked["content"], [asked], [{"role": "system", "content": "Say red."}, asked]], ["Red"] * 3
    )
    assert plain == listed != briefed
