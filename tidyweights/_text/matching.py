"""Search for words and phrases in token codes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

import numpy as np
import polars as pl
lazy import Stemmer

from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._text.entries import WILDCARD, parse_entries, translate_glob
from tidyweights._text.options import WordOptions
from tidyweights._text.tokenizer import Tokens


def stem_words(words: pl.Series, language: str) -> pl.Series:
    """Return each word's stem. Numbers, URLs, @names and #tags are their own stems."""
    stems = pl.Series(Stemmer.Stemmer(language, 0).stemWords(words.to_list()), dtype=pl.String)
    return stems.zip_with(words.str.contains(r"^\p{L}[^/@.]*$"), words)


def _parse_stop_words(options: WordOptions) -> set[str]:
    entries = parse_entries(options.stop_words, options) if options.stop_words else None
    return set() if entries is None else {*entries["whole"], *entries["split"]}


def choose_forms(words: pl.Series, counts: Array, options: WordOptions) -> IntArray:
    """Return, for each word, the index of its stem's most frequent form. Stop words come last."""
    assert options.stem is not None
    is_stop_word = words.is_in(_parse_stop_words(options))
    df = pl.DataFrame({"word": words, "stem": stem_words(words, options.stem), "n": counts})
    df = df.with_row_index().sort(is_stop_word, -pl.col("n"), "word")
    df = df.with_columns(form=pl.first("index").over("stem")).sort("index")
    return df["form"].cast(pl.Int32).to_numpy()


class TokenMatcher:
    """Finds phrases in one `Tokens`, and applies the stop words and the stemmer."""

    def __init__(self, tokens: Tokens, options: WordOptions) -> None:
        self.tokens, self.options = tokens, options
        self._stop_entries = _parse_stop_words(options)
        self._is_stop_word: Array = tokens.vocabulary.is_in(self._stop_entries).to_numpy()

    @cached_property
    def _stems(self) -> pl.Series:
        assert self.options.stem is not None
        return stem_words(self.tokens.vocabulary, self.options.stem)

    @cached_property
    def _is_stop_token(self) -> Array:
        return self._is_stop_word.take(self.tokens.codes)

    @cached_property
    def _stop_phrases(self) -> pl.DataFrame:
        return self.find_phrases([entry for entry in self._stop_entries if " " in entry])

    @cached_property
    def _spaced_words(self) -> set[str]:
        return {*self.tokens.vocabulary.filter(self.tokens.vocabulary.str.contains(" "))}

    @property
    def has_spaced_words(self) -> bool:
        """Whether tokens contain spaces, so that several n-grams may have one spelling."""
        return self.options.has_custom_tokens and bool(self._spaced_words)

    def merge_forms(self) -> Tokens:
        """Return the tokens, each with the code of its stem's most frequent form."""
        if self.options.stem is None:
            return self.tokens
        codes, _, words, _ = self.tokens
        if self.options.forms is None:
            forms = choose_forms(words, np.bincount(codes, minlength=len(words)), self.options)
        else:
            shown = pl.Series(
                [self.options.forms.get(word, word) for word in words], dtype=pl.String
            )
            forms = (shown.rank("dense") - 1).cast(pl.Int32).to_numpy()
            words = shown.unique().sort()
        return self.tokens._replace(codes=forms.take(codes), vocabulary=words)

    def find_excluded(self, length: int) -> Array | None:
        """Return whether the stop words exclude the n-gram of `length` at each position."""
        if not self._stop_entries:
            return None
        is_excluded = self._is_stop_token.copy()
        for offset in {length - 1} - {0} if self.options.phrases else range(1, length):
            is_excluded[:-offset] |= self._is_stop_token[offset:]
        if length > 1:
            is_excluded[self._stop_phrases.filter(length=length)["position"].to_numpy()] = True
        return is_excluded

    def find_counted(self, phrases: Sequence[str], *, has_wildcards: bool) -> pl.DataFrame:
        """Like `find_phrases`, but with all forms of a stem, and without stop words."""
        matches = self.find_phrases(phrases, has_wildcards, stem=self.options.stem)
        parts = [matches.clear()]
        for (length,), part in matches.group_by("length"):
            is_excluded = self.find_excluded(length)
            positions = part["position"].to_numpy()
            parts.append(part if is_excluded is None else part.filter(~is_excluded[positions]))
        return pl.concat(parts)

    def find_phrases(
        self, phrases: Sequence[str], has_wildcards: bool = False, stem: str | None = None
    ) -> pl.DataFrame:
        """Return the `position` and `length` of each match, and its index in `phrases`: `entry`.

        All phrases advance through one trie together, a token at a time.
        """
        edges, accepted = self._build_trie(phrases)
        terms = self._match_terms(edges["term"].unique(), has_wildcards, stem)
        codes, is_end = self.tokens.codes, self.tokens.is_phrase_end
        is_first = np.zeros(len(self.tokens.vocabulary), bool)
        is_first[terms.join(edges.filter(node=0), "term")["code"].to_numpy()] = True
        states = pl.DataFrame({"position": np.flatnonzero(is_first.take(codes))})
        states, matches = states.with_columns(node=pl.lit(0, pl.Int64)), []
        for offset in count():
            states = states.with_columns(code=codes.take(states["position"].to_numpy() + offset))
            steps = edges.filter(offset=offset).join(terms, "term")
            states = states.join(steps, ["node", "code"]).select("position", node="child")
            matches.append(
                states.join(accepted, "node").select("position", "entry", length=offset + 1)
            )
            states = states.filter(pl.col("node").is_in(edges["node"].implode()))
            if states.is_empty():
                break
            assert is_end is not None
            states = states.filter(~is_end.take(states["position"].to_numpy() + offset))
        return pl.concat(matches)

    def _build_trie(self, phrases: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the edges, and the node at which each phrase ends. The root is 0."""
        children: dict[tuple[int, int, str], int] = {}
        accepted = []
        for entry, phrase in enumerate(phrases):
            for terms in self._segment(phrase.split(" ")):
                node = 0
                for offset, term in enumerate(terms):
                    node = children.setdefault((node, offset, term), len(children) + 1)
                accepted.append((node, entry))
        edges = [(*edge, child) for edge, child in children.items()]
        schema = {"node": int, "offset": int, "term": str, "child": int}
        return (
            pl.DataFrame(edges, schema, orient="row"),
            pl.DataFrame(accepted, {"node": int, "entry": int}, orient="row"),
        )

    def _segment(self, parts: list[str]) -> Iterator[list[str]]:
        """Yield each way to join adjacent `parts` into tokens."""
        if not parts or not self.has_spaced_words:
            yield parts
            return
        for stop in range(1, len(parts) + 1):
            if (term := " ".join(parts[:stop])) in self._spaced_words or stop == 1:
                yield from ([term, *rest] for rest in self._segment(parts[stop:]))

    def _match_terms(self, terms: pl.Series, has_wildcards: bool, stem: str | None) -> pl.DataFrame:
        """Return a row for each `term` and the `code` of a word that it matches."""
        words = self.tokens.vocabulary.to_frame("word")
        words = words.with_columns(code=pl.int_range(pl.len(), dtype=pl.Int32))
        is_glob = terms.str.contains(WILDCARD) & has_wildcards
        literals = terms.filter(~is_glob)
        keys = (
            (literals, words["word"]) if stem is None else (stem_words(literals, stem), self._stems)
        )
        tables = [
            literals.to_frame()
            .with_columns(key=keys[0])
            .join(words.with_columns(key=keys[1]), "key")
        ]
        if is_glob.any():
            words = words.sort("word")
            ordered = words["word"].to_list()
        for glob in terms.filter(is_glob):
            prefix = re.split(WILDCARD, glob)[0]
            block = words[
                bisect_left(ordered, prefix) : bisect_left(ordered, prefix + "\U0010ffff")
            ]
            block = block.filter(pl.col("word").str.contains(translate_glob(glob)))
            tables.append(block.with_columns(term=pl.lit(glob)))
        return pl.concat(table.select("term", "code") for table in tables)
