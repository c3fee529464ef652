"""The English phrases that the ledger knows. They are lower case and have no apostrophes.

`^` is the start of a sentence, after lead-ins such as "ok, now can you"; `$` is the end of the text.
"""

from typing import Final

from reorient.ledger.phrases import Phrases

_REPLY = (
    "answer|answers|reply|replies|response|responses|message|explanation|solution|suggestion|suggestions|"
    "version|draft|attempt|output|analysis|summary|reasoning|point|points|example|examples|code|list|"
    "recommendation|recommendations|idea|ideas|plan|approach|result|estimate|quote|offer|wording|advice"
)
_VERSION = "version|versions|draft|drafts|wording|attempt|take|revision|iteration|phrasing|variant|rewrite"
_PIECE = (
    "paragraph|sentence|line|bullet|point|stanza|verse|section|step|item|option|suggestion|idea|title|"
    "headline|ending|opening|intro|choice|tip|alternative|recommendation|proposal"
)
_ORDINAL = "first|second|third|fourth|fifth|sixth|last|final|1st|2nd|3rd|4th|5th|middle|top|bottom"
_TOLD = (
    "said|say|mentioned|mention|wrote|gave|suggested|listed|provided|described|proposed|recommended|"
    "explained|outlined|showed|shared|identified|quoted|promised|offered|told|used|made|created|drafted|"
    "generated|stated|noted|discussed|chose|picked|came_up|calculated|found|got|had|added|removed|named|did"
)
_IT = "it|this|that|them|these|those"
_REWORK = (
    "rewrite|reword|rephrase|shorten|lengthen|expand|simplify|condense|trim|polish|tighten|refactor|revise|"
    "proofread|reformat|redo|elaborate|tweak|improve|soften|rework|paraphrase|reorder|rename|fix|edit|modify"
)
_COMPARATIVE = (
    "shorter|longer|simpler|funnier|friendlier|warmer|punchier|clearer|softer|faster|better|darker|lighter|"
    "tighter|catchier|nicer|cleaner|cheaper|easier|stronger|bolder|briefer|snappier|more|less|sound|rhyme"
)

USER_CUES: Final = Phrases(
    {
        # The turn leans on the last reply.
        "refers": f"""
            your previous|last|latest|own|above|prior|current? {_REPLY}
            you|youve|you_have|u just|already|previously? {_TOLD}
            the|that previous|above|last|latest|preceding {_REPLY}; {_REPLY}|text|table above; the above
            the|that|your {_ORDINAL} {_PIECE}; {_PIECE}|number 1|2|3|4|5|6|7|8|9|a|b|c $|^|please|sounds|looks
            the {_ORDINAL}|other|cheaper|cheapest|shorter|longer one|ones $|^|please|sounds|looks|you
            the first|last|top|other two|three $|^|please|sounds|looks|you
            option|bullet|step|item|paragraph|stanza|idea|tip 1|2|3|4|5|6|7|8|9|one|two|three|four|five|b|c
            the former|latter; that one; those ones; of|from|among|between those|these $|^|is|are|would|do
            ^ why|how_so|how_come|really|continue|go_on|more|again|explain|elaborate|another|meaning $|^
            ^ why|how did|do|would you; ^ why is|was that|it|this; what do|did you mean; ^ are you sure
            ^ explain|clarify|summarize|summarise|translate|repeat|check|verify|justify|critique|review {_IT}
            line|lines 1|2|3|4|5|6|7|8|9|10|one|two|three; the first|last|second word|name|rhyme
            ^ another one
            to|from|by that $|^; the result|answer|total by; show your work|working|steps; ^ instead of
            ^ in english|spanish|french|german|italian|portuguese|chinese|japanese $|^; ^ do it|that
            ^ tell me more; ^ go ahead|on; ^ keep going; ^ carry on; ^ continue; ^ try again; ^ same
            ^ lets|ill|i_will|well|id go with; ^ go with; ^ ill|i_will|well take; ^ do it|that $|^|please
            that|this|the_same price|quote|offer|rate|deal|answer|result|figure|estimate; at|for that price
            ^ double|halve|multiply|divide|round|convert|subtract|square {_IT}; ^ what about; ^ how about
            as discussed|agreed|quoted|promised|suggested; ^ which one|of; ^ sounds|looks|seems
        """,
        # It asks for a change to the last reply's text.
        "edits": f"""
            ^ {_REWORK}; ^ make {_IT} a_bit|a_little|much|even|slightly|way|a_lot? {_COMPARATIVE}
            ^ make the|each|every {_PIECE}|tone|style|language|text|story|poem|email|code
            ^ translate|split|merge|break|cut|say|redo {_IT}
            ^ turn|put|convert|format|write|present {_IT} into|as
            ^ put|write|present {_IT} in a|an|bullet|bullets|plain|simple|simpler|your|the|another
            ^ write {_IT} again
            ^ a_bit|a_little|much|even|slightly? shorter|longer|simpler|funnier|friendlier|warmer|punchier
            ^ more|less formal|casual|detail|detailed|concise|technical|wordy|friendly|jargon|professional
            too|bit_too long|short|formal|casual|wordy|vague|stiff|generic|harsh|technical|cheesy|salesy
            ^ remove|delete|cut|swap|replace|change|move|update|adjust|reverse|keep the {_PIECE}|{_ORDINAL}
            keep|leave everything|the_rest|all_else; everything else the_same|stays|as|is|unchanged|exactly
            change|touch nothing|anything else; ^ add|append|insert a|an|another|one_more|some {_PIECE}
            ^ add docstrings|comments|a_docstring|type_hints|logging|tests
            to|in|from|into the|this|that|your draft|text|paragraph|poem|essay|story|email|letter|code|script
        """,
        "accepts": """
            ^ great|perfect|nice|good|excellent|awesome|lovely|brilliant|cool|wonderful|thanks|thx|cheers
            ^ thank you; ^ love|like|i_love|i_like it|this|that|the|these; ^ got it $|^|thanks; makes sense
            ^ that|this|it works|worked|helps|helped; ^ i see $|^; ^ interesting; ^ much better
            ^ thats|that_is|this_is|that_looks|this_looks much? great|perfect|good|better|fine|it|right
            ^ looks|sounds good|great|fine|right; ^ approved; ^ agreed; ^ deal
        """,
        "confirms": """
            ^ yes|yep|yup|sure|correct|exactly|confirm|confirmed|proceed|nope
            ^ absolutely|definitely|both|neither
            ^ no|yeah $|^|thanks|thank|please|thats|that|i|its|just|not; ^ i confirm|agree|accept; ^ $
            ^ please? proceed; ^ go ahead
        """,
        # It reaches past the last reply.
        "recalls": f"""
            you|youve|you_have|we|weve {_TOLD} earlier|before|previously|originally|initially|first|so_far
            earlier|originally|initially|previously|at_first|before you {_TOLD}
            you previously|originally|first
            your|ur first|second|third|earlier|earliest|original|initial|older|old {_REPLY}|{_PIECE}
            the first|earlier|original|initial answer|reply|response|suggestion|list|explanation|quote|plan
            our|this|the whole|entire|previous|earlier? conversation|discussion|discussions|chat|exchange
            weve|we_have|we discussed|covered|talked; from|as earlier|before $|^|and|but|with|in|to|into
            at|from the start|beginning of_our|of_this|$|^
            two|three|few|couple_of messages|replies|turns ago|back
            your|the previous|earlier answers|replies|responses|explanations|rounds|turns|points
            mentioned|suggested|listed|quoted|discussed|described earlier|before|previously
            {_PIECE}|ones|one|list|price you {_TOLD}
            ^ give_me|list|name? two|three|four|five|ten|some|a_few|2|3|4|5|10 more|others $|^|please
        """,
        "versions": f"""
            first|second|third|earlier|original|initial|previous|older|old|prior|other|1st|2nd|3rd {_VERSION}
            {_VERSION} 1|2|3|4|5|one|two|three|a|b|c|before|from_before|from_earlier; v1; v2; v3
            both|all|all_three|two|three|which|each|last_two {_VERSION}; ^ undo; ^ revert
            roll it|that|this? back; ^ restore
            the|your original $|^|one|was|had|but|and|with; back to how|what|the_way
            the way|one it_was|before
            go|went|switch|change_it|put_it|revert|going back; bring|put|add it|that|them? back
            {_IT}|one better before|earlier|the_first_time; liked|preferred|prefer the|your first|earlier|old
            before the|that|your|you|we last? change|changes|edit|edits|changed|edited|shortened|rewrote|added
            the first|earlier|previous|old|older one was|had|better|but|again|with|back
            the|your first|earlier|original|previous|initial plan|itinerary|outline|schedule|{_PIECE}
        """,
        # Too weak to go by after a sum or a call, but enough after a draft or an idea.
        "looks_back": """
            the|that|this|which|your|middle|other|last|first|second one; the ones
            one then|with|where|that|about|you
            earlier; earliest; previous; previously; original; originally; ago; back $|^|and|to|in|on; again
            both
            liked; preferred; prefer; better; worse; improvement; after all; to begin with; at first
            before i|you|we
            what you|we; how it|you; when it|you; it was; was it|that|the|there; had it; you had; ur
            from|like|as before
            that|this|the_same|the_other|the_old plan|layout|approach|idea|way|style|tone|one|opening|ending
            the cheapest|shortest|longest|first|last|second|third|middle $|^|is|please|and|but|with
            ^ cheapest; the first|last|other two|three; version; versions; wording; side by side
            approach then; the|that old
            tries; from the|this|that first|second|last|other|one; mix; combine; merge; compare
        """,
        "tried": """
            ^ ran|tried|tested|installed|deployed|pasted it|that|this; i ran|tried|tested it|that|this
            it says|said
            ^ error|warning|fatal|invalid|unexpected|cannot|failed; permission denied
            nothing happened|happens|changed; ^ no|still_no change|luck|difference
            syntax error; it gives|gave|prints|printed; the output|result is|was
            not found|defined|recognized; fails|crashes $|^|too|as_well
            ^ already? read|seen|watched|did|done it|that|those|them $|^|too|already|and|but
            ive|weve|i_have|we_have|i_already|we_already already? seen|read|watched|done|tried it|that|those
        """,
        "protests": f"""
            thats|that_is|this_is|its|it_is|youre|you_are|still wrong|incorrect|not_right|not_correct|broken
            not what i; i already said|told|gave|mentioned|asked
            i just said|told_you|gave_you; i told you; ^ i said|asked
            as|like i said
            you forgot|missed|ignored|left_out|dropped|skipped|misunderstood|keep|still|didnt|did_not|havent
            ^ no|nope i said|asked|meant|wanted; ^ no|nope wrong
            ^ wrong|incorrect; ^ no no; {_IT}|still|code doesnt|does_not|didnt|did_not|wont work|compile|run
            ^ doesnt|didnt|does_not work|compile|run; not working; same error|problem|issue
            youre not listening
            i get|got|am_getting|see|keep_getting an|this|the|a error|exception|warning|traceback
            it|this|that crashes|crashed|fails|failed|throws|threw|hangs; still fails|failing|crashes|getting
            how many times do|must|have i; read my; ^ stop using|adding|saying; makes no sense
            for the last time
        """,
        "revises": """
            i meant; my mistake|bad; i misspoke|mistyped|miscounted|misread; ^ correction; ^ oops; ^ whoops
            i was wrong; i made a mistake|typo; i got that|it wrong; changed my mind; change of plan|plans
            on second thought|thoughts; scratch that; ^ sorry; instead; rather than; ^ make that|it; ^ update
            ^ change|switch; no longer; turns out; has|have|been|was changed|moved
            quick|small|one correction|fix
        """,
        "may_revise": "actually; wait; not; now; rather; after all; should be",
        "withdraws": """
            ^ forget|scrap|disregard|cancel; ^ ignore|drop|skip|remove what|my|that|the_last|the_part|the_bit
            never mind; nevermind; no longer need|needed|matters|applies|required; dont need|worry|bother
            no need; not needed|necessary|required; i take that|it back; doesnt matter; is removed|lifted
        """,
        "lifts_last_rule": """
            ignore|forget|drop|scrap|cancel|lift that|this|the_last|my_last|the rule|instruction|restriction
            back to english; longer|shorter|long answers|replies|responses are fine|ok|okay
        """,
        "forgot": "forgot; one more thing; i should have; instead of",
        "switches": """
            new|different|another|separate|unrelated|next question|topic|task|subject|problem|matter
            ^ unrelated; ^ separately; ^ moving on; ^ lets move on; something else|different|unrelated $|^|now
            change|changing|switch|switching the|of? subject|topic|topics|gears; on a different|separate note
            on another note; ^ different thing; ^ off topic; ^ side question; ^ quick aside; ^ start over
            forget all|everything|about_that|that_for_now|all_that; put|set that aside; before i forget
        """,
        "returns": """
            back to|on the|my|our|that; ^ returning|return to; ^ about|regarding|as_for|for|re the|my|that|our
        """,
        "goes_back": "back to|on the|my|our|that; ^ returning|return to; where were we; earlier question",
        "wants_more": """
            longer; expand; elaborate; more|in|full|greater|extra detail|details|depth|examples; detailed
            step by step; explain; comprehensive; thorough; flesh; at least 100|150|200|250|300|400|500|1000
        """,
        "limits": """
            words; sentences; paragraphs; characters; bullet; bullets; tone; style; format; ^ dont; ^ do not
            ^ avoid; ^ no; ^ never; without; under; at most|least; less|more|fewer than; for example|instance
        """,
        "writes": "^ write|draft|compose; an essay; a story|poem|speech|letter|blog|short_story",
        # It seeks advice, or help with a fault. Later turns then tend to answer the advice.
        "consults": """
            how do|should|can|would|could i|we; ^ how to; what|where|when|who should|could i|we
            what can|do i|we do; any advice|tips|ideas|suggestions|recommendations; ^ should i|we
            ^ why is|does|wont|cant|isnt|doesnt|do|am my|i|it|this|our; is it safe|ok|okay|normal|bad|worth
            ^ i|we cant|cannot; ^ im|i_am unable|having_trouble|stuck
            keeps crashing|dropping|failing|freezing|restarting|disconnecting|timing|asking|saying|getting
            wont start|load|open|connect|boot|turn|work|charge|install|build|run|print; not working
            doesnt|stopped work|working|load|start; fails|crashes with|when|on|at|after; troubleshoot
            ^ is|are|does|was|were; feedback on; whats|what_is wrong; what do you think
        """,
        "requires": "^ it|they should|must|has_to|have_to|needs_to|need_to",
        "requests": """
            i|we need|want|would_like|require|am_looking|am_trying; id|wed like; im|were looking|trying
            help me|us; please; can|could|would you; you should|need|must; ^ lets; make sure
        """,
        "greets": """
            ^ morning|evening $; hi|hey|hello|howdy|greetings|yo ^|there|$; ^ hello
            ^ good morning|afternoon|evening; how are you
            hows it going; ^ whats up; i have a quick? question; ^ help me $; i need some|your? help $
        """,
        "role_play": """
            roleplay; role play; roleplaying; ^ pretend; lets pretend|play $|^|a_game|twenty|20|that|you|were
            in character; the role|persona of; ^ embody; ^ act as; ^ imagine youre|you_are|yourself
            ^ quiz|test|interview|teach|tutor|coach|drill me; ^ be my; lets practice|practise|chat|debate
            give|ask|set me a|an maths|math|logic|word? puzzle|riddle|quiz
            take turns; ill|i_will|you guess $|^|it|what|who|which; guess my|the number|word
            ^ you_are|youre a|an|my|now; text adventure; dungeon|game master; help me practice|practise
        """,
        # "Act as a lawyer" asks for skill, not for a scene.
        "profession": """
            developer; engineer; programmer; assistant; expert; analyst; editor; writer; copywriter
            consultant; lawyer; accountant; scientist; designer; marketer; mathematician; advisor
        """,
        "pairs": "also; another; too $; as well; second; both; additionally; each",
        "continues": "also|and|plus|additionally|but|then|actually ^; as well; one more thing; i forgot",
    }
)

REPLY_CUES: Final = Phrases(
    {
        "assumes": """
            assuming; assume; assumed; assumption; assumptions; suppose; supposing; presumably; lets say
            hypothetical; hypothetically; ill|i_will guess|go_with; placeholder; placeholders; im guessing
        """,
        "needs": """
            please provide|specify|share|tell|clarify|give|reply
            could|can you please? provide|specify|share|tell
            more|additional|missing|enough|further|specific information|info|data
            more|missing details|context
            need|needs to know; is|are missing|required|not_provided|not_specified|unknown; lacks; lack
            cant|cannot|unable_to|impossible_to determine|calculate|answer|proceed|tell; without knowing
            missing required|parameter|parameters|piece; required parameter|parameters; dont|do_not know|have
        """,
        "waits": """
            still need|needs|missing|dont|cant|cannot|require|lack; once you|i|we; when you have
            one more piece
            if you can|could? provide|tell|share|give; i|we need|require the|more|one|a|some|this|that|to_know
            id|ill|i_would|i_will|well need; let me know the|how|what|which; so i|we can; do you know
        """,
        "partly": "so far; for now; at this point; getting closer; in terms of; starting point; up to this",
        "concludes": """
            therefore; thus; hence; final answer; the answer; answer is; boxed; in conclusion; conclusion
            a total of; in total; remains; indeed; the result; approximately
        """,
        "ready": """
            all the|of_the necessary|required? information|details|pieces; have enough|everything; can solve
            now we|i can; lets solve|recalculate; here is|are; heres the|your|a|an
        """,
        "offers_more": """
            anything else; feel free; let me know if; happy|glad to|i help|could; any other|further|more
            another question|problem; hope this|that
        """,
        # At the start of a short reply, these settle its kind.
        "refuses": """
            none of the; there is|are no available|suitable? function|functions|tool|tools|way; no function
            does|do not support; doesnt|dont support; does|do not have the|a capability|ability|function
            cannot|cant be used|done|determined|answered|fulfilled|completed; not possible
            i cant|cannot|wont help|assist|provide|do|answer|fulfill; im|i_am unable|not_able
        """,
        "declines": """
            im sorry; i cant|cannot|wont help|assist|provide|do; unable to; not able to; none of the
        """,
        "promises": """
            i|we can|could offer|waive|refund|honour|honor|guarantee|hold|reserve|deliver|ship|knock
            ill|i_will|well|we_will waive|refund|honour|honor|hold|reserve|deliver|ship|email|call|credit|send
            ill|i_will|well|we_will issue|book|cancel|escalate|arrange|replace|cover|extend|upgrade|throw
            ive|i_have|weve|we_have booked|issued|refunded|reserved|cancelled|canceled|scheduled
            ive|i_have|weve|we_have waived|credited
            please confirm; shall i|we; do you want me|us to; is|are confirmed|booked|reserved|guaranteed
            ive|i_have|weve|we_have escalated|arranged|placed|processed|submitted|extended|upgraded|approved
            has|have been booked|issued|refunded|reserved|cancelled|canceled|scheduled|waived|approved|shipped
            your quote|refund|order|booking|reservation is|will|comes|has
            your appointment|replacement|ticket|delivery is|will|comes|has
            confirmation|reference|tracking|ticket|booking|case|promo|discount|voucher number|code|id is
            i|we promise|guarantee|charge; our price|quote|rate|fee|offer; free of charge
            at no extra? cost|charge
            will arrive|ship|be_delivered|be_refunded|be_credited|be_waived|contact_you; valid for|until
            youll|you_will receive|get a|an|your full? refund|credit|replacement|voucher|discount|confirmation
            can|could give|quote you a? discount|quote|refund|price; you qualify|are_eligible; youre eligible
        """,
        # Outside a draft or a sum, any of these is a word given to the user.
        "commits": """
            ill; i will; we will; well have|be|get|make|send|call; ive; weve; your total|order|bill|price|plan
            the price is; business|working days
        """,
        "has_done": """
            ive|i_have|weve|we_have booked|issued|refunded|cancelled|canceled|sent|deleted|placed|submitted
            has|have been booked|issued|refunded|cancelled|canceled|sent|deleted|placed|submitted
        """,
        "advises": """
            you should|could|might|can try|check|restart|reinstall|update|contact|open|go; try again
            how about; open|go_to|tap|click|under the|your? settings|menu|preferences|account
        """,
        "solves": "the|final answer; therefore; boxed; step 1",
        "personal": "i; im; ive; my; me; do|are|have you",
        "chats": """
            sounds; glad; congratulations; congrats; sorry to hear; wow; haha; lol; awesome; lovely; favorite
            im sorry ^|to|that|what; me too; my dad|mom|wife|husband|kids|family|dog|cat|job|friends; i am a
            im a; i work|live; do you like
            favourite; how about you; what about you; i love|like|enjoy|bet; thats great|nice|cool|wonderful
        """,
    }
)

SYSTEM_CUES: Final = Phrases(
    {
        "role_play": """
            roleplay; role play; roleplaying; in character; break character; dungeon|game master; narrator
            ai|virtual|romantic companion; fantasy; tavern; npc
            interactive fiction|story; text adventure; conversation partner; therapist; interviewer
        """,
        # Each message is a job of its own.
        "line_by_line": """
            translate|label|classify|correct|rewrite|convert each|every
            categorize|categorise|rate|summarize|summarise each|every
            label|classify the; translate whatever|everything|all|the_users|the_following
            the sentiment; extract the|each|all; a translator; convert the|questions|text|requests
        """,
        "tutor": "tutor; tutoring; socratic; teacher; coach; quiz; lesson",
    }
)

COMMANDS: Final = frozenset(
    """add analyse analyze answer book build calculate change check choose classify compare compile compose
    compute convert count create debug define delete describe design determine develop display draft draw
    edit estimate evaluate explain extract fetch figure fill filter find fix format generate get give help
    identify implement list locate look make multiply name order organise organize outline perform pick plan
    play plot predict prepare print produce provide put recommend remind reserve retrieve return review run
    schedule search select send set show solve sort suggest sum summarise summarize tell train translate
    turn update work write""".split()
)
QUESTION_WORDS: Final = frozenset("how what whats when where which who whos whose why hows wheres".split())
DIRECTIONS: Final = frozenset(
    """assume avoid begin consider do dont ensure exclude focus go handle ignore include keep leave limit
    mention remember remove round say skip specify start take try use""".split()
)
"""Imperatives that steer a task and could not open one."""
