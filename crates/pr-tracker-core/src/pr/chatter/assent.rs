//! Thanks and assent.

use super::is_in;

/// A phrase comes before any shorter one that it starts with. "Yes" and "go ahead" are left out, since they answer
/// a question and the agent has to hear the answer.
const PHRASES: &str = "looks good to me,looks great to me,looks fine to me,looks good,looks great,looks fine,\
    looking good,sounds good to me,sounds good,makes sense,works for me,works great,works well,works fine,works now,works,fine by me,\
    thank you,thanks,many thanks,much appreciated,appreciate it,so much,very much,a lot,good job,great job,nice job,\
    good work,great work,nice work,nice one,good catch,nice catch,great catch,well done,ship it,got it,all good,\
    good to go,love it,no problem,no worries,fair enough,good point,fair point,i agree,agreed,i see,looks right,\
    looks correct,much better,much clearer,confirmed,tested locally,fixes it,fixed it,beautiful,\
    thx,ty,tysm,lgtm,sgtm,approved,approving,merged,merging,\
    nice,great,perfect,awesome,excellent,amazing,cool,neat,okay,ok,ack,cheers,+1,this,that,it,now,very,all,everyone,\
    too,s";

/// Words of `PHRASES` that mean nothing alone.
const FILLERS: &str = "this that it now very all everyone too s";

/// What "thanks for" and "LGTM for" may go on to name.
const OBJECTS: &str = "the this that these your a an all it me us to so very quick quickly fast great nice first fix \
    fixes fixing pr patch change changes update updates updating contribution contributions contributing work working \
    on review reviewing help helping feedback explanation explaining clarification clarifying context effort time \
    patience addressing comments doing taking care of catching looking into adding tests cleanup response reply \
    package packages module part docs here again turnaround";

const GLAD_EMOJI: &str = "👍👌🙏🎉🚀❤♥💯✅✔☑🙌👏😀😃😄😁😊☺🙂😍🥳🤩✨🔥💪🚢⭐🤝💚💙💜";

const GLAD_SHORTCODES: &str = "+1 thumbsup ok_hand pray tada rocket heart 100 white_check_mark heavy_check_mark \
    raised_hands clap smile smiley slightly_smiling_face sparkles fire muscle ship shipit";

/// Whether a sentence says nothing but thanks or assent.
pub(super) fn is_assent(sentence: &str) -> bool {
    let says_something = |clause: &&str| clause.split_whitespace().any(|word| !word.starts_with('@'));
    let clauses = sentence.split([',', ';', '–', '—']).flat_map(|clause| clause.split(" - "));
    let mut clauses = clauses.filter(says_something).peekable();
    clauses.peek().is_some() && clauses.all(is_assenting_clause)
}

/// Any emoji that is not plainly glad says more than assent.
fn is_assenting_clause(clause: &str) -> bool {
    let mut words = Vec::new();
    let mut is_glad = false;
    for token in clause.to_lowercase().split_whitespace().filter(|token| !token.starts_with('@')) {
        let shortcode = token.strip_prefix(':').and_then(|rest| rest.trim_end_matches(['.', '!']).strip_suffix(':'));
        if shortcode.is_some_and(|name| is_in(name, GLAD_SHORTCODES)) || is_in(token, ":) :-) :d") {
            is_glad = true;
            continue;
        }
        if token.starts_with(':') || !token.chars().all(is_harmless) {
            return false;
        }
        is_glad |= token.contains(|c| GLAD_EMOJI.contains(c));
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || "+`".contains(c);
        words.extend(token.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).map(str::to_owned));
    }

    let end = words.iter().position(|word| word == "for").filter(|&at| is_object(&words[at + 1..]));
    let (said, object) = words.split_at(end.unwrap_or(words.len()));
    let spaced: String = said.iter().flat_map(|word| [word, " "]).collect();
    let mut rest = spaced.as_str();
    while let Some(after) = PHRASES.split(',').find_map(|phrase| rest.strip_prefix(phrase)?.strip_prefix(' ')) {
        rest = after;
    }
    let has_phrase = said.iter().any(|word| !is_in(word, FILLERS));
    rest.is_empty() && (has_phrase || is_glad && said.is_empty() && object.is_empty())
}

/// Whether the words only name what is being thanked for or approved. A backtick stands for a name in code.
fn is_object(words: &[String]) -> bool {
    !words.is_empty() && words.iter().all(|word| word == "`" || is_in(word, OBJECTS))
}

fn is_harmless(c: char) -> bool {
    let is_emoji_modifier = matches!(c, '\u{fe0f}' | '\u{200d}' | '\u{1f3fb}'..='\u{1f3ff}');
    c.is_ascii_alphanumeric() || ".,!;:+-–—'’`()~".contains(c) || GLAD_EMOJI.contains(c) || is_emoji_modifier
}
