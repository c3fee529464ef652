"""A LangChain chat model, then an agent. Reads OPENAI_API_KEY, OPENAI_BASE_URL and MODEL."""

import os

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

import reorient
from reorient.middleware.langchain import ReorientMiddleware

model = ChatOpenAI(model=os.environ.get("MODEL", "gpt-4.1-mini"))
history = [
    ("user", "How many apples does Mia have left?"),
    ("assistant", "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."),
    ("user", "Mia started with 12 apples and ate 3."),
]

print(reorient.wrap(model).invoke(history).text)

agent = create_agent(model, middleware=[ReorientMiddleware()])
stored = agent.invoke({"messages": history})["messages"]
print(f"{stored[-1].text}\nThe agent still holds all {len(stored)} messages.")
