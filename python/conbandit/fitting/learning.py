"""From feedback to a model."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from conbandit._catalog import Catalog
from conbandit._settings import Prior
from conbandit._text import printable
from conbandit.datasets.attributes import Attributes
from conbandit.datasets.feedback import Feedback
from conbandit.datasets.stated import StatedAnswers
from conbandit.fitting.answers import AnswerModel
from conbandit.fitting.asking import fit_asking, with_imagined_users, with_picks
from conbandit.fitting.attributes import HALVING_LIKES, Shifts, fit_attributes
from conbandit.fitting.blend import paces
from conbandit.fitting.content import Contents, find_contents, known_contents
from conbandit.fitting.earlier import Earlier, Memory
from conbandit.fitting.exposure import Floats, Tally, likes_by_item
from conbandit.fitting.factors import evidence_of
from conbandit.fitting.joining import exposure_of, join
from conbandit.fitting.popularity import estimate_popularity
from conbandit.fitting.stated import fit_stated
from conbandit.fitting.tastes import FittedTastes, Report, fit_tastes
from conbandit.fitting.terms import choose_terms, kept_terms
from conbandit.fitting.traffic import Traffic
from conbandit.fitting.unasked import unasked_terms
from conbandit.fitting.updating import update_tastes, with_earlier_links
from conbandit.serving.features import Descriptions
from conbandit.serving.model import Model
from conbandit.serving.placer import Placer, Singles
from conbandit.serving.tastes import Tastes
from conbandit.simulation.progress import progress_bar

MOST_DIM = 256
_WIDTH = 0.2  # posterior standard deviations
_STEPS = 1000
_CONTENT_RANK = 32  # and twice that without ratings
_FEWEST_ANSWERS = 200  # in the traffic. With fewer, their share of yeses is mostly chance.


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What a fit may have beside its feedback.

    Attributes:
        traffic: The histories in a store, over the feedback's items.
        attributes: What a table says of the users.
        embeddings: A row for each item, of zeros where there is none.
        earlier: The model that the feedback's catalogue is from.
        remembers: Whether that model's ratings count too.
    """

    traffic: Traffic | None = None
    attributes: Attributes | None = None
    embeddings: Singles | None = None
    earlier: Earlier | None = None
    remembers: bool = False


def learn(
    feedback: Feedback,
    *,
    dim: int | None = None,
    exclude_terms: Collection[str] = (),
    stated: StatedAnswers | None = None,
    progress: bool | None = False,
    extras: Extras | None = None,
) -> Model:
    """Fit a model. Without `dim`, held-out users choose the length of the vectors.

    An item's vector starts with its popularity, and a new user starts at (1, 0, ..., 0). So the
    model ranks by popularity until it learns something.
    """
    if feedback.user_ids and not feedback.likes.nnz:
        raise ValueError("there are no likes to learn from")
    # BLAS rounds differently on each number of threads, which would change the model's space.
    with threadpool_limits(1), progress_bar(_STEPS, progress) as show:
        fit = _Fit(feedback, extras or Extras(), dim, exclude_terms)
        return fit.model(stated, lambda doing, share: show(doing, int(share * _STEPS)))


class _Fit:
    """The steps of one fit, and what they share."""

    def __init__(
        self, feedback: Feedback, extras: Extras, dim: int | None, excluded: Collection[str]
    ) -> None:
        self.extras, self.dim, self.random = extras, dim, np.random.default_rng(0)
        self.base = extras.earlier if extras.remembers else None
        self.exposure = exposure_of(feedback)
        self.remembered = self.base.tally() if self.base else Tally.empty(len(feedback.item_ids))
        self.ratings = self.exposure.rated() + self.remembered
        if extras.traffic is not None:
            feedback, self.exposure = join(feedback, extras.traffic, self.ratings.chances > 0)
        self.feedback, self.counts = feedback, likes_by_item(feedback.likes)
        self.memory = self.base and self.base.memory
        # The earlier model, if its ratings still outweigh the traffic.
        is_ahead = self.remembered.likes.sum() > feedback.likes.nnz
        self.kept = self.base if self.memory and is_ahead else None

        self.notes = list(extras.traffic.notes if extras.traffic else ())
        # Without ratings, an item that has no likes may only have had no chance.
        weights = self.counts + self.remembered.likes + (self.exposure.shown is not None)
        weights = weights if weights.any() else weights + 1
        if extras.earlier is None:
            self.terms = choose_terms(feedback, excluded, weights)
        else:
            self.terms = kept_terms(feedback, excluded, weights, extras.earlier.model.spellings)
        self.notes += self.terms.notes
        self.contents = self._contents()
        self.popularity = estimate_popularity(self.exposure, self.remembered, self.contents)

    def _contents(self) -> Contents:
        earlier, embeddings = self.extras.earlier, self.extras.embeddings
        items = Descriptions(
            terms=self.terms.describing,
            term_names=self.terms.describing_names,
            titles=self.feedback.titles,
            fields=self.feedback.fields,
            embeddings=embeddings,
        )
        # Imported histories are ratings too, once they cover the catalogue.
        has_ratings = self.ratings.likes.any() or self.exposure.chosen.nnz >= len(self.counts)
        rank = _CONTENT_RANK if has_ratings else 2 * _CONTENT_RANK
        if self.dim is not None:
            rank = min(rank, (self.dim - 1) // 2 if has_ratings else 2 * self.dim // 3)
        if earlier is not None and embeddings is None:
            if (placer := earlier.placer) is None:
                items = replace(items, embeddings=earlier.catalog.item_vectors.astype(np.float32))
            elif self.kept or (
                placer.encoder.suits(len(self.counts))
                and len(placer.usual_content) < (self.dim or MOST_DIM)
            ):
                content = earlier.content(placer.usual_content)
                return known_contents(items, placer.encoder, content, marked=not has_ratings)
        likes = self.counts + self.remembered.likes if has_ratings else None
        return find_contents(items, likes, rank, self.random)

    def _tastes(self, report: Report) -> FittedTastes:
        known = self.exposure, self.remembered, self.popularity
        if self.kept:
            report("Adding the traffic", 0)
            return update_tastes(self.kept, *known, self.contents, self.random)
        fitted = fit_tastes(*known, self.contents, self.dim, self.random, report)
        if self.base and self.memory and self.remembered.users:
            return with_earlier_links(fitted, self.base, *known)
        return fitted

    def _asking(
        self, fitted: FittedTastes, stated: StatedAnswers | None
    ) -> tuple[Floats, AnswerModel | None, Floats]:
        """Return the prior's covariance, the model of picks, and that of stated answers."""
        evidence = evidence_of(fitted.vectors, len(fitted.usual_content), fitted.smoothing)

        def tastes_of(users: "csr_array[np.bool_]") -> Floats:
            gains = paces(np.diff(users.indptr)) @ fitted.plain_gains
            return np.asarray(users.astype(np.float32) @ evidence * gains)

        replies, traffic = np.zeros(0), self.extras.traffic
        if self.kept:
            covariance, answers = self.kept.asking()
            replies = self.kept.tastes.stated
        else:
            likes = self.feedback.likes
            if self.contents.marks is not None or not likes.nnz:
                shares, content = self.popularity.shares, self.contents.vectors
                likes = with_imagined_users(likes, shares, content, self.random)
            covariance, answers = fit_asking(likes, self.terms, tastes_of, self.random)
        if answers is None:
            if stated is not None:
                raise ValueError(f"{stated.name} is about terms, and these items have none")
            return covariance, None, replies
        if traffic is not None:
            answers = with_picks(answers, self.terms, traffic.picks)
        if traffic is not None and (said := traffic.stated) is not None:
            known = np.count_nonzero(said.term_rows(self.terms.names, self.terms.spellings) >= 0)
            if stated is not None:
                stated = stated.updated(said)
            elif known >= max(
                _FEWEST_ANSWERS, self.memory.answers if self.memory and self.kept else 0
            ):
                stated = said
        if stated is not None:
            replies, notes = fit_stated(
                stated, self.feedback, self.terms, answers, covariance, tastes_of
            )
            self.notes += notes
        return covariance, answers, replies

    def _shifts(self, vectors: Singles) -> tuple[Shifts, list[str]]:
        """Return what attributes add to a new user, and the names that a table taught."""
        table, traffic = self.extras.attributes or {}, self.extras.traffic
        users, attributes = self.feedback.user_ids, dict(table)
        if table and users and table.keys().isdisjoint(users):
            raise ValueError(
                f"none of the users that have attributes, such as {min(table)[:60]!r}, is among "
                f"those to learn from, such as {users[0][:60]!r}"
            )
        for user, own in traffic.attributes.items() if traffic else ():
            attributes[user] = table.get(user, {}) | own
        known = Shifts(levels=[], vectors=np.zeros((0, vectors.shape[1])), notes=[])
        if self.kept and self.memory:
            known = self.kept.shifts(self.memory.attributes)
        shifts = fit_attributes(attributes, users, self.exposure, vectors, known, self.random)
        self.notes += shifts.notes
        lasting = {name for own in table.values() for name in own} | known.names
        return shifts, sorted(shifts.names & lasting)

    def model(self, stated: StatedAnswers | None, report: Report) -> Model:
        feedback, terms, popularity = self.feedback, self.terms, self.popularity
        unasked, notes = unasked_terms(feedback, terms)
        self.notes += notes
        kept = self.kept.model.unasked_terms if self.kept else ()
        unasked = sorted({*unasked, *terms.unasked, *kept})
        fitted = self._tastes(report)
        covariance, answers, replies = self._asking(fitted, stated)
        shifts, lasting = self._shifts(fitted.vectors)
        rated = np.flatnonzero(self.ratings.chances)
        memory = Memory(
            item_ids=[feedback.item_ids[item] for item in rated],
            likes=self.ratings.likes[rated].astype(int).tolist(),
            raters=int(self.ratings.users),
            link_blend=fitted.link_blend.tolist(),
            answers=len(stated.users) if stated else self.memory.answers if self.memory else 0,
            attributes=lasting,
            dim=self.dim,
        )
        lengths = np.linalg.norm(answers.slopes, axis=1) if answers else [1.0]
        placer = Placer(
            encoder=self.contents.encoder,
            usual_content=fitted.usual_content,
            usual_popularity=popularity.expectation.usual,
            popularity=popularity.expectation.guess,
            audience=fitted.audience,
            term_length=float(np.median(lengths)),
        )
        tastes = Tastes(
            content_dim=len(fitted.usual_content),
            least_popularity=popularity.least,
            high_popularity=popularity.high,
            smoothing=fitted.smoothing,
            gains=fitted.gains,
            plain_gains=fitted.plain_gains,
            giving_way=fitted.giving_way,
            calibration=fitted.calibration,
            link_starts=fitted.links.starts,
            link_targets=fitted.links.targets,
            link_weights=fitted.links.weights,
            stated=replies,
            term_shares=self._term_shares(unasked) if answers else np.zeros(0),
            doubts=popularity.doubts.astype(np.float32),
            new_doubt=popularity.new_doubt,
            trial_share=popularity.trial_share,
            attributes=shifts.levels,
            attribute_shifts=shifts.vectors,
            attribute_likes=HALVING_LIKES,
            placing=placer.to_bytes(memory=memory.to_array()),
        )
        # A like is a coin toss. This is its spread over items weighted by how much they are liked.
        shares = popularity.shares.clip(max=0.99)
        noise = float(np.sqrt(np.average(shares * (1 - shares), weights=shares)))
        earlier = self.extras.earlier
        catalog = Catalog(
            fitted.vectors,
            answers.slopes if answers else None,
            item_terms=terms.asked if answers else None,
            item_ids=earlier.catalog.item_ids if earlier else feedback.item_ids,
            term_names=terms.names if answers else None,
            titles=feedback.titles,
        )
        notes = [*self.notes, *self._summary(catalog), *fitted.notes]
        return Model(
            catalog,
            prior=Prior(np.eye(catalog.dim)[0], covariance),
            reward_noise=noise,
            width=_WIDTH * noise,
            answer_offsets=answers.offsets if answers else None,
            answer_noises=answers.noises if answers else None,
            report="\n".join([*feedback.report.lines(), *map(printable, notes)]),
            spellings=terms.spellings if answers else None,
            fitted=True,
            fields=feedback.fields,
            unasked_terms=unasked,
            _tastes=tastes,
        )

    def _term_shares(self, unasked: list[int]) -> Floats:
        """A term that is not fit to be asked, such as "favourites", is no interest either."""
        shares = self.popularity.shares
        found = np.clip(self.terms.asked.T @ (shares / shares.sum()), 1e-9, 1 - 1e-9)
        found[unasked] = 0
        return np.asarray(found)

    def _summary(self, catalog: Catalog) -> list[str]:
        likes = self.feedback.likes.nnz
        source = f"{likes:,} likes" if likes else "the catalogue alone"
        if remembered := int(self.remembered.likes.sum()):
            source = f"{likes:,} likes and what the model learnt from {remembered:,} earlier ones"
        notes = [
            f"Fitted {len(self.counts):,} items and {len(catalog.term_names or ()):,} terms "
            f"in {catalog.dim} dimensions, from {source}"
        ]
        unliked = self.counts + self.remembered.likes == 0
        described = np.diff(self.contents.features.indptr) > 0
        described |= self.contents.vectors.any(axis=1)
        for what, items in (
            ("with no likes, placed by their descriptions", unliked & described),
            ("with no likes and no description, placed at the average", unliked & ~described),
            ("seen too little to judge, which will get trials", self.popularity.doubts > 0),
        ):
            if items.any():
                notes.append(f"Items {what}: {items.sum():,}")
        return notes
