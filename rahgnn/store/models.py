"""`models/`: a folder for each model, and a file that names the current one."""

from dataclasses import asdict, dataclass

from pydantic import TypeAdapter

from rahgnn.errors import UserError
from rahgnn.model_card import ModelCard
from rahgnn.store.files import Files
from rahgnn.vocabulary import Borrowed, Vocabulary

_CURRENT = "models/current.json"


@dataclass(frozen=True)
class Models:
    files: Files

    def cards(self) -> list[ModelCard]:
        """Oldest first."""
        names = [name for name in self.files.names("models") if name.endswith("/config.json")]
        return sorted((self._card(name) for name in names), key=lambda card: card.trained_at)

    def _card(self, name: str) -> ModelCard:
        return TypeAdapter(ModelCard).validate_json(self.files.read(name))

    def current(self) -> ModelCard | None:
        pointer = self.files.read_json(_CURRENT)
        return self._card(f"models/{pointer['model']}/config.json") if pointer else None

    def find(self, model: str | None) -> ModelCard:
        """By id, or the newest of that name. By default the current one."""
        if not model and (current := self.current()):
            return current
        cards = self.cards()
        if matching := [card for card in cards if model in (card.id, card.name)]:
            return matching[-1]
        if model and cards:
            raise UserError(f"The store has no model {model}. It has {', '.join(card.id for card in cards)}.")
        raise UserError(f"The store {self.files.location} has no model yet. Run `rahgnn train` or `rahgnn run`.")

    def promote(self, card: ModelCard) -> None:
        self.files.write_json(_CURRENT, {"model": card.id})

    def add(self, card: ModelCard) -> None:
        """After its vocabulary and weights: a model without a card does not exist."""
        self.files.write_json(f"models/{card.id}/config.json", asdict(card))

    def parts(self, card: ModelCard) -> "Parts":
        return Parts(self.files, f"models/{card.id}")


@dataclass(frozen=True)
class Parts:
    """A model's vocabulary and weights, in its own folder or that of the run that is training it."""

    files: Files
    folder: str

    def vocabulary(self) -> Vocabulary | Borrowed:
        return TypeAdapter(Vocabulary | Borrowed).validate_json(self.files.read(f"{self.folder}/vocabulary.json"))

    def weights(self) -> bytes:
        return self.files.read(f"{self.folder}/weights.safetensors")

    def write_vocabulary(self, vocabulary: Vocabulary | Borrowed) -> None:
        self.files.write_json(f"{self.folder}/vocabulary.json", asdict(vocabulary))

    def write_weights(self, weights: bytes) -> None:
        self.files.write(f"{self.folder}/weights.safetensors", weights)
