"""A web service that streams each answer, for gunicorn to load before it forks."""

import os
import time

import openai

import lextrace

lextrace.instrument()
client = openai.OpenAI(base_url=os.environ["MODEL_URL"], api_key="scripted")


def app(environ, start_response):
    question = environ["QUERY_STRING"]
    start_response("200 OK", [("content-type", "text/plain")])
    with lextrace.consultation(question) as consultation:
        asked = [{"role": "user", "content": question}]
        for chunk in client.chat.completions.create(model="gpt", messages=asked, stream=True):
            yield consultation.answer_part(chunk.choices[0].delta.content or "").encode()
            time.sleep(0.02 * (question == "slow"))
