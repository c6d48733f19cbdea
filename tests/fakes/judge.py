"""An OpenAI-compatible endpoint on loopback, whose verdicts a test scripts."""

import json

from tests.fakes.destinations import Destination


class FakeJudge(Destination):
    """It does as a run's output says: `good`, `bad` and `unclear` get verdicts, a number is answered as an
    HTTP status, and anything else is the reply itself. `failing` takes it down for all."""

    key = "sk-judge"
    verdicts = (("good", True), ("bad", False), ("unclear", None))

    def __init__(self):
        super().__init__()
        self.questions = []
        self.meanwhile = lambda: None
        """Called while a question is being thought about."""

    def environment(self):
        return {
            "UPHELD_JUDGE_URL": f"{self.url}/v1",
            "UPHELD_JUDGE_MODEL": "judge-1",
            "UPHELD_JUDGE_KEY": self.key,
        }

    @property
    def outputs(self):
        return [material_of(question)["run"]["output"] for question in self.questions]

    def answer(self, method, path, query, headers, body):
        if (method, path) != ("POST", "/v1/chat/completions"):
            return 404, {}
        if headers["Authorization"] != f"Bearer {self.key}":
            return 401, {}
        self.questions.append(json.loads(body))
        self.meanwhile()
        content = self.outputs[-1] or "bad"
        if content.isdecimal():
            return int(content), {"error": {"message": "It went wrong"}}
        for word, success in self.verdicts:
            if content.startswith(word):
                content = json.dumps({"reason": f"It looks {word}.", "success": success})
        return 200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]}


def material_of(question):
    return json.loads(question["messages"][-1]["content"])
