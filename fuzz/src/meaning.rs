//! What a generated module means, whatever its order, numbering and local names.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::outline::{self, EntityKind, parts, type_names};
use irstream_grammar::{Name, Span};

/// A fingerprint for each external definition and each named metadata.
pub(crate) type Meaning = BTreeMap<String, u64>;

pub(crate) fn of(text: &[u8]) -> Meaning {
    let mut anonymous = HashMap::new();
    let mut roots = Vec::new();
    for entity in outline::entities(text).map(|entity| entity.expect("the module parses")) {
        let mut define = |name: Span, body: Span| {
            let earlier = anonymous.insert(key(&text[name]), &text[body]);
            assert_eq!(earlier, None, "{} is defined twice", text[name].escape_ascii());
        };
        match entity.kind {
            EntityKind::Global(global) if global.linkage.is_local() => {
                define(global.name, entity.span)
            }
            EntityKind::Global(global) if global.is_definition() => {
                roots.push((global.name, entity.span))
            }
            EntityKind::Type { name, body } => define(name, body),
            EntityKind::Attributes { body, .. } => {
                let id = parts::atoms(&text[entity.span]).nth(1).expect("it has an id");
                define(Span::of(text, id.text), body);
            }
            EntityKind::Nodes(_) => {
                let mut rest = &text[entity.span];
                while let (Ok((after, (_, body))), Some(id)) =
                    (outline::node(rest), lex::tokens(rest).next())
                {
                    define(Span::of(text, id.text), Span::of(text, body));
                    rest = after;
                }
            }
            EntityKind::NamedMetadata { name, operands } => roots.push((name, operands)),
            _ => {}
        }
    }
    let mut reader = Reader { anonymous, prints: HashMap::new() };
    let mut meaning = Meaning::new();
    for (name, body) in roots {
        let earlier = meaning.insert(key(&text[name]), reader.fingerprint(&text[body]));
        assert_eq!(earlier, None, "{} is defined twice", text[name].escape_ascii());
    }
    meaning
}

fn key(token: &[u8]) -> String {
    format!("{}{}", char::from(token[0]), Name::after_sigil(token).bytes().escape_ascii())
}

struct Reader<'a> {
    /// What is known by its content and not by its name.
    anonymous: HashMap<String, &'a [u8]>,
    prints: HashMap<String, u64>,
}

impl Reader<'_> {
    fn fingerprint(&mut self, text: &[u8]) -> u64 {
        let types = type_names::offsets(text);
        let mut hasher = DefaultHasher::new();
        let mut tokens = lex::tokens(text).peekable();
        while let Some(token) = tokens.next() {
            match token.kind {
                Kind::Local if !types.contains(&Span::of(text, token.text).start()) => {
                    token.text.hash(&mut hasher)
                }
                Kind::Global | Kind::Local | Kind::MetadataId | Kind::AttributeGroup => {
                    self.reference(token).hash(&mut hasher);
                }
                // A generated comdat is always named like its symbol, whether that is spelled or not.
                Kind::Word
                    if token.text == b"comdat"
                        && tokens.next_if(|next| next.is(b'(')).is_some() =>
                {
                    token.text.hash(&mut hasher);
                    tokens.nth(1);
                }
                _ => token.text.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn reference(&mut self, token: Token) -> Result<u64, String> {
        let key = key(token.text);
        let Some(&body) = self.anonymous.get(&key) else { return Err(key) };
        if !self.prints.contains_key(&key) {
            // A local symbol finds this in place of its own name.
            self.prints.insert(key.clone(), 0);
            let print = self.fingerprint(body);
            self.prints.insert(key.clone(), print);
        }
        Ok(self.prints[&key])
    }
}
