"""The texts of the judged rewrites. They are model-written, and the companies do not exist."""

from typing import NamedTuple


class Topic(NamedTuple):
    thesis: str
    keywords: tuple[str, ...]
    """Words of the thesis that no other topic's sentences use."""
    sentences: tuple[str, ...]


TOPICS = {
    "bakery": Topic(
        "{company} bakes sourdough bread from local flour for its neighbourhood.",
        ("bakes", "sourdough", "bread", "flour", "neighbourhood"),
        (
            "Each sourdough loaf rests overnight, because good bread cannot be hurried.",
            "Our flour comes from a mill nine miles away, and you can taste it in the bread.",
            "{company} bakes before dawn so the neighbourhood wakes to warm loaves.",
            "The sourdough starter came before the shop, and gets fresh flour twice a day.",
            "Bread left at closing time goes to the neighbourhood pantry.",
            "Flour, salt and patience are all we put in our sourdough.",
            "The early shift bakes rye bread on Fridays.",
            "Half the neighbourhood has learnt to shape sourdough at our long table.",
            "We print the farm behind each sack of flour on the bread bag.",
            "One stone oven bakes everything the neighbourhood orders.",
        ),
    ),
    "bicycles": Topic(
        "{company} repairs bicycles quickly so commuters can keep riding.",
        ("repairs", "bicycles", "quickly", "commuters", "riding"),
        (
            "Bicycles dropped off at eight are ready for commuters by five.",
            "Most repairs take under an hour, so you are riding again after lunch.",
            "{company} lends spare bicycles during longer repairs.",
            "Commuters can have a puncture patched quickly at our station kiosk.",
            "We stock the common chains and cables, so repairs never wait on a parcel and finish quickly.",
            "A winter brake check keeps commuters riding on wet roads.",
            "Our mechanics quote for repairs before they touch any bicycles.",
            "Folding bicycles are a speciality, since so many commuters own one.",
            "A van quickly reaches anyone who breaks down while riding home.",
            "All repairs carry a guarantee for six months of daily riding.",
        ),
    ),
    "hearing": Topic(
        "{company} fits discreet hearing aids so older people can follow conversation.",
        ("discreet", "hearing", "aids", "older", "conversation"),
        (
            "Our hearing aids sit so deep in the ear that few friends notice them.",
            "We tune the aids for conversation in a noisy room, not for a silent booth.",
            "{company} offers older customers a hearing test at home.",
            "A discreet case charges both aids while you sleep.",
            "Better hearing brings grandparents back into the conversation at dinner.",
            "Large buttons make our aids easy for older hands.",
            "Each fitting starts with an unhurried conversation about your hearing.",
            "The shells come in twelve discreet shades, so the aids match your skin.",
            "Older ears change, so we check your hearing again each spring.",
            "A discreet microphone picks out the conversation in front of you.",
        ),
    ),
    "solar": Topic(
        "{company} installs rooftop solar panels to cut electricity bills.",
        ("rooftop", "solar", "panels", "electricity", "bills"),
        (
            "Ten solar panels cover most of what a family draws from the grid.",
            "We survey the rooftop first, and tell you how far your bills should fall.",
            "{company} wires a battery to the panels so evening electricity is free too.",
            "Spare solar electricity is sold back to the supplier.",
            "A crew needs two days to mount panels on an ordinary rooftop.",
            "Lower bills repay the price of the panels in about seven years.",
            "An app shows how much electricity your rooftop made today.",
            "Even under cloud, solar power trims the bills.",
            "Our panels are rated to make electricity for a quarter of a century.",
            "A school rooftop has room for a solar array of its own.",
        ),
    ),
    "translation": Topic(
        "{company} translates legal contracts accurately between forty languages.",
        ("translates", "legal", "contracts", "accurately", "languages"),
        (
            "Everyone who translates for us also holds a legal qualification.",
            "A second lawyer reads all contracts in both languages, clause by clause.",
            "{company} keeps a glossary so legal terms are rendered accurately each time.",
            "Contracts in rare languages take only a day longer.",
            "One linguist translates the whole set of contracts for a merger.",
            "Courts in many countries accept our sworn legal versions of contracts.",
            "Where two languages share no term, a footnote explains the gap accurately.",
            "Confidential contracts never leave the servers of our legal team.",
            "Our night desk translates urgent filings into six languages.",
            "Dates and sums must carry over accurately, so legal reviewers check them twice.",
        ),
    ),
    "swimming": Topic(
        "{company} gives swimming lessons that make nervous youngsters confident in water.",
        ("swimming", "lessons", "nervous", "youngsters", "confident"),
        (
            "Our lessons never have more than four youngsters to a teacher.",
            "Nervous beginners spend their first lessons just blowing bubbles.",
            "{company} heats the pool well, because cold youngsters do not enjoy swimming.",
            "Most youngsters are confident in the deep end within a term.",
            "Parents may join the lessons for as long as a pupil feels nervous.",
            "We teach floating before swimming, and confident strokes come next.",
            "Youngsters earn a badge for each new swimming skill.",
            "Holiday lessons turn a nervous splash into a full length.",
            "Swimming in pyjamas shows youngsters what to do if they fall in.",
            "Confident pupils can move up to our Saturday swimming club.",
        ),
    ),
}

PADDING = (
    "It goes without saying, and yet we will say it all the same.",
    "Much more could be said on the matter, were there only room to say it.",
    "At the end of the day, things are what they are.",
    "As was mentioned above, the above has now been mentioned.",
    "All in all, and on the whole, there you have it.",
)
"""Sentences about nothing, which make a text longer and leave its topic alone."""
