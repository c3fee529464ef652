"""A restart that loses nothing: one user message quotes the replies, and then gives the whole request."""

import re

from reorient.dialects.conversation import Part
from reorient.strategies.consolidate import whole_request
from reorient.strategies.framing import language_of_request
from reorient.strategies.situation import Prompt, Situation

# English words would draw the answer into English.
_HEADINGS = {
    "en": ("Your earlier replies, for reference only:", "My request:"),
    "ar": ("ردودك السابقة، للرجوع إليها فقط:", "طلبي:"),
    "de": ("Deine früheren Antworten, nur zur Orientierung:", "Meine Anfrage:"),
    "es": ("Tus respuestas anteriores, solo como referencia:", "Mi petición:"),
    "fr": ("Tes réponses précédentes, pour mémoire seulement :", "Ma demande :"),
    "hi": ("आपके पिछले जवाब, केवल संदर्भ के लिए:", "मेरा अनुरोध:"),
    "id": ("Jawabanmu sebelumnya, hanya sebagai rujukan:", "Permintaanku:"),
    "it": ("Le tue risposte precedenti, solo come riferimento:", "La mia richiesta:"),
    "ja": ("あなたのこれまでの回答（参考のみ）：", "私の依頼："),
    "ko": ("당신의 이전 답변(참고용):", "제 요청:"),
    "nl": ("Je eerdere antwoorden, alleen ter referentie:", "Mijn verzoek:"),
    "pl": ("Twoje wcześniejsze odpowiedzi, tylko do wglądu:", "Moja prośba:"),
    "pt": ("Suas respostas anteriores, apenas para referência:", "Meu pedido:"),
    "ru": ("Твои прежние ответы, только для справки:", "Мой запрос:"),
    "tr": ("Önceki yanıtların, yalnızca başvuru için:", "İsteğim:"),
    "zh": ("你之前的回答，仅供参考：", "我的请求："),
}
_WORDLESS_HEADINGS = "🤖:", "👤:"
_QUOTATION_MARKS = re.compile('"{3,}')


class Quotation(Part, frozen=True):
    """A reply between two fences. Only such a part may bring the assistant's words into a user's message."""

    turn: int = 0


def quote(situation: Situation) -> Prompt:
    heading, request_heading = _HEADINGS.get(language_of_request(situation) or "", _WORDLESS_HEADINGS)
    replies = [(turn, situation.turns[turn].reply) for turn in range(situation.first, situation.turn)]
    quotations = [Quotation(_fenced(reply), turn=turn) for turn, reply in replies if reply.strip()]
    message = whole_request(situation)
    if not quotations:
        return [message]
    parts = [Part(f"{heading}\n"), *quotations, Part(f"\n{request_heading}\n"), *message.parts]
    quoted = message.with_parts(parts)
    added = len(quoted.text) - sum([len(each.text) for each in situation.history])
    return [quoted] if added <= situation.room else None


def _fenced(reply: str) -> str:
    """The fence is longer than any in the reply, which therefore cannot close it."""
    fence = max(_QUOTATION_MARKS.findall(reply), key=len, default='""') + '"'
    return f"{fence}\n{reply}\n{fence}\n"
