"""The prose of an organisation's pack. None of it governs a task; it is what the needed lines hide in.

{firm} is the organisation, {year} when it began, {staff} its size, and {days} a number of working days.
"""

BACKGROUND = (
    "{firm} is a design and publishing studio. It began in {year} as two desks behind a print shop, setting "
    "price lists for the traders on the same street, and it now has {staff} staff. Most of its work is still "
    "for small makers and local services: firms with one good product, no marketing department, and little "
    "patience for meetings. We build their web pages, keep those pages current, and answer for every word.",
    "We work on retainers and seldom take a single project. A client who stays for years lets us learn how "
    "its customers talk, which seasons matter, and what has been tried before. In return we keep the client "
    "list short, and we do not take on two direct competitors at once. The clients in this handbook are "
    "those with pages in production this quarter; finished accounts are moved to the archive.",
    "Every page is assembled from the same few parts, so that anyone in the studio can pick up another's "
    "work. An editor drafts the words, a designer checks how they sit on a narrow screen, and a second "
    "editor reads the result aloud before it goes out. Small corrections skip the designer. Nothing skips "
    "the second reading, which has caught more mistakes than all of our software put together.",
    "Our readers are usually in a hurry and on a phone. They want to know what is sold, whether it suits "
    "them, and how to reach someone who can answer a question. We therefore write short pages, put the "
    "useful part first, and cut whatever is there only to impress. A page has done its job when a stranger "
    "can repeat its main point after one reading, without scrolling back to check.",
    "The studio is owned by the people who work in it. Profits are shared once a year, after a fixed part "
    "has been set aside for training and equipment. Decisions about new clients are taken at the weekly "
    "meeting, where anyone may object. This makes us slow to grow, which we accept: we would rather turn "
    "work away than hand it to people whom we have not had time to teach.",
    "Clients own their words and pictures, and can take them elsewhere whenever they like. We keep each "
    "published version for seven years, with the date and the reason for the change, so that a question "
    "about an old offer can be settled from the record. Drafts are deleted when a page goes live. Material "
    "that one client has given us is never reused for another, even where it would fit.",
    "Mistakes are reported as soon as they are found, first to the client and then at the weekly meeting. "
    "We correct the page before we discuss how the mistake arose. The discussion looks for the step that "
    "let it through, and not for someone to blame. Much of this handbook began as notes from those "
    "discussions, which is why some of it is oddly specific.",
    "Each account has one editor, who keeps it for at least a year and is the client's only point of "
    "contact. A deputy reads the account's correspondence and steps in during holidays. When an account "
    "changes hands, the two editors visit the client together, and the outgoing one writes down "
    "everything that is not already in the files: who really decides, what was refused, and why.",
    "We test pages on people and not on one another. Once a month we invite five strangers to the studio, "
    "give them an errand on a client's site, and watch without helping. What they stumble over goes to "
    "the account's editor on the same day. We have learnt that a sentence which needs explaining in that "
    "room needs rewriting, however much its author likes it.",
    "Pages must work for everyone who reaches them. They are checked with a screen reader, with the "
    "keyboard alone, and at twice the usual size of type. They load without scripts, and on a slow "
    "connection in a few seconds. These checks are part of every fee, and a client cannot waive them to "
    "save time, although several have asked in the week before a launch.",
    "We collect as little as we can about the people who read our clients' pages. Visits are counted, but "
    "visitors are not followed from site to site, and forms ask only for what is needed to answer them. "
    "What a form receives goes straight to the client and is not kept by us. Where a client wants more "
    "than this, we explain our reasons and suggest another studio.",
    "The studio is open on weekdays, and one editor is on call at weekends for pages that are broken or "
    "plainly wrong. Nothing new is published on a Friday afternoon or on the eve of a public holiday, "
    "because nobody would be there to watch it. We close for the last week of the year, and clients are "
    "reminded of that in the autumn, when there is still time to plan.",
    "This handbook is revised every quarter. It describes what we sell, whom we work for, and how we "
    "write. New colleagues read it in their first week, and freelancers receive it with their first "
    "commission. Prices are left out, because they are agreed with each client and change more often than "
    "the handbook does. Suggestions for the next edition go to whoever chairs the weekly meeting.",
)

OFFERINGS = {
    "Landing pages": "One page for one product, with a single thing for the visitor to do next. We interview "
    "the owner, read a year of customers' questions, and draft from those. The fee covers two rounds of "
    "changes and a check on five common screen sizes. A first draft takes about {days} working days.",
    "Catalogues": "A set of pages for a whole range, built from the client's stock list so that nothing is "
    "typed twice. We agree the order of the range and the facts that each entry gives, then write the "
    "entries to match one another. Allow {days} working days for fifty entries, and more with pictures.",
    "Seasonal campaigns": "Pages that go up for a holiday, a fair or a sale, and come down again on a set "
    "date. We plan them a quarter ahead and keep last year's version for comparison. The client approves "
    "the offer in writing before we start. From approval to publication takes {days} working days.",
    "Newsletters": "A monthly letter to people who have asked for one, with one story and one offer. We "
    "write it, test it in the common mail programs, and report how many readers opened it or left the list. "
    "We do not buy addresses. The client's news must reach us {days} working days before it is sent.",
    "Product photography": "Plain pictures on a plain ground, and a few of the product in use. We shoot in "
    "our own room or at the client's premises, in daylight where we can. Each picture comes in three shapes "
    "with a written description for readers who cannot see it. Delivery is within {days} working days.",
    "Page audits": "A reading of an existing site by someone who has never seen it. The report lists what "
    "is out of date, what contradicts another page, and where a visitor is likely to give up, with the most "
    "costly fault first. It proposes no redesign. An audit of up to forty pages takes {days} working days.",
    "Translation": "Versions of a finished page for another market, made by a native speaker and checked by "
    "a second. Measures, dates and currencies are converted, and jokes are replaced or dropped. We translate "
    "only text that the client has approved. Each language adds about {days} working days.",
    "Print pieces": "Leaflets, shelf cards and packing slips that match the client's pages. We prepare the "
    "files, order a proof on the real paper, and check it by hand before the run. The printer bills the "
    "client directly, and we take no commission. Allow {days} working days, not counting delivery.",
    "Upkeep": "Small changes to live pages: opening hours, stock, a new picture, a corrected figure. "
    "Requests are handled in the order in which they arrive, unless a page is misleading customers. Unused "
    "hours carry over for one month. Anything that needs more than {days} working days is quoted separately.",
    "Workshops": "Half a day with the client's own staff, on writing for customers. People bring real "
    "notices and replies, and leave with better ones. Groups are kept to eight, so that everyone's work is "
    "read. We send a short summary and the rewritten examples within {days} working days.",
    "Naming": "A shortlist of names for a new product or range, each tried aloud on people who have not "
    "seen it written. We search the public registers for obvious clashes, but legal clearance is the "
    "client's to arrange. The shortlist comes with our reasons, after about {days} working days.",
    "Case studies": "The story of one customer and one problem, told with that customer's consent. We "
    "hold the interview, check every figure with both sides, and keep the result to a single page. The "
    "customer sees it before the client does. From interview to draft takes {days} working days.",
    "Help pages": "Answers to the questions that a client's staff hear most often, in the words that "
    "customers use to ask them. We start from a month of real enquiries and return after a season to see "
    "which have stopped coming. A first set of twenty answers takes {days} working days.",
    "Instructions": "Guides to assembling, using and caring for a product. An editor follows each draft "
    "with the product in hand, and a second person does so without having seen it before. Drawings are "
    "made in the studio. We need a sample, and {days} working days from its arrival.",
    "Annual reviews": "A short account of a client's year for its members, lenders or staff. We work from "
    "the approved figures and add none of our own. The review is laid out to be read on a screen or "
    "printed at home. Drafting takes {days} working days once the accounts are closed.",
    "Site moves": "Carrying a client's pages over from an older system, with every old address leading to "
    "the right new page. We list what exists, agree what to retire, and move the rest outside trading "
    "hours. The old site is kept for a month. Planning takes {days} working days.",
}

ABOUT_A_CLIENT = (
    "A family firm that has been with us for several years. It prefers to see one finished draft and not "
    "three sketches, and usually answers on the same day. Most of its orders come by recommendation.",
    "A young company that is still finding its customers. Its offer changes often, so check with the "
    "account's editor before reusing older text. It likes figures, and will ask where each one came from.",
    "A cooperative, in which changes of any size go before a committee that meets once a fortnight. Send "
    "drafts in good time. Its members are proud of how the work is done and like to see that described.",
    "It sells mainly to other businesses, whose buyers compare several suppliers at once. Its pages are "
    "often printed and passed around, so they have to make sense on paper and in black and white.",
    "Its trade is strongly seasonal, and it is hard to reach in the busy months. Agree the year's changes "
    "in the quiet ones. It came to us after an audit, and still measures new pages against that report.",
    "It has a loyal local following and is wary of sounding larger than it is. Keep claims modest. Many of "
    "its customers are older, and would sooner ring or call in than fill in a form.",
)

WORK_IN_HAND = (
    "This quarter we are replacing its older pictures and shortening its ordering page. Invoices go out "
    "at the end of each month. The next review of the account is in the spring, and will be held at the "
    "client's premises.",
    "Its pages were rebuilt last year and now need only upkeep. It has asked about a newsletter, but has "
    "not decided who would supply the news. Approvals come in writing, and a spoken yes should be "
    "confirmed before we publish.",
    "A catalogue is in progress and about half of the entries are approved. The stock list is sent to us "
    "weekly, and is more reliable than the printed brochure. Questions about materials go to the workshop "
    "and not to the office.",
    "It is preparing for a trade fair, for which we are making a campaign page and a leaflet. The budget "
    "is fixed, so any extra round of changes has to be agreed first. Last year's material is in the "
    "archive for comparison.",
    "We are writing its help pages, after a winter in which the same few questions filled its inbox. Its "
    "staff read every draft and send useful corrections. It does not want its prices shown anywhere but "
    "on the ordering page.",
    "Its retainer was renewed this quarter with a few more hours. A translation is planned once the "
    "present pages have settled. It keeps its own picture library, and we ask before cropping anything "
    "that comes from there.",
)

TAGLINES = (
    "Good work, done once.",
    "Small batches since the start.",
    "Ask anyone who has one.",
    "The sensible choice.",
    "Quietly dependable.",
    "Ready when you are.",
    "Nothing added for show.",
    "We still answer the door.",
)

FILLER_RULES = (
    "Write dates with the day first and the month as a word, so that no reader has to guess the order.",
    "Spell out the numbers one to nine in running text, and use figures for prices and measurements.",
    "Give every picture a description that says what it shows, for readers who cannot see it.",
    "Keep paragraphs of body text to four sentences or fewer, and start a new one for each new point.",
    "Quote a customer only with written permission, and never tidy the words inside the quotation marks.",
    "State prices with tax included, and say so the first time that a price appears on a page.",
    "Do not name a client's competitors, whether to compare with them or to praise them.",
    "Explain an abbreviation where it first appears in body text, unless it is a unit of measurement.",
    "Use a numbered list for steps that must be taken in order, and bullets for any other list.",
    "Give opening hours on the 24-hour clock, and list the days from Monday to Sunday.",
    "Put the source of any statistic in a footnote on the same page, with the year of the figure.",
    "Give measurements in metric units first, with any other units after them in brackets.",
    "Do not underline anything in body text, because readers take underlined words for links.",
    "Say when an offer expires in the same paragraph that makes it, and not only in the small print.",
)
