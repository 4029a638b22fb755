"""What a column's name says, in the languages of the larger housing markets."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from core.errors import InputError, Problem
from core.tables.numbers import is_money
from core.tables.spelling import fold, quoted, words

_PRICE_NAMES = ("price", "saleprice", "价格", "價格", "总价", "總價")
_words = lru_cache(maxsize=4096)(words)


def _says(whole_words: str, anywhere: str = "$^") -> Callable[[str], bool]:
    """A test for names. It sees them as `words` gives them: lower case, spaced, unaccented."""
    pattern = re.compile(rf"\b(?:{whole_words})\b|{anywhere}")
    return lambda name: bool(pattern.search(_words(name)))


says_latitude = _says("lat|latt?itud[eo]?|latitudine|breite|breitengrad|широта|enlem", "[纬緯]度")
says_longitude = _says(
    "lon|lng|long|longt?itud[eo]?|longitudine|lange|langengrad|долгота|boylam", "[经經経]度"
)
says_postcode = _says(
    "zip5?|zip ?code|post ?code|postal ?code|postal|plz|postleitzahl|cep|cap|cp|npa|pin ?code|"
    "postnummer|postnr|pocztowy|индекс",
    "邮编|邮政编码|郵遞區號|郵便番号",
)
says_code = _says("id|code|codigo|codice|fips|insee|tract|geoid|код", "代码|编码")
says_date = _says(
    "date|day|month|time|timestamp|period|sold|dt|data|fecha|dato|дата",
    "date$|datum|日期|时间|時間|年月",
)
says_sale = _says(
    "sales?|sold|saledate|transaction|transfer|closing|closed?|contract|deed|mutation|vente|"
    "venta|venda|vendita|продажи|сделки",
    "kauf|verkoop|成交|交易|取引",
)
says_other_event = _says(
    "built|build|yr|last|prev|previous|prior|lease|birth|expiry|permit|inspection",
    "постро|constr|costr|renov|remod|reform|^bau|bouw|sanier|上次|建成|建造|建[筑築]|竣工|装修",
)
says_identifier = _says(
    "id|uuid|guid|key|ref|reference|referencia|pid|apn|parcelid|mls|uprn|bbl|folio|"
    "serial|identifiant|identifier|listingid|propertyid|houseid|ид",
    "(?:no|nr|num|number|nummer)$|^номер|编号|編號|序号|番号",
)
says_property = _says(
    "^(?:id|pid|pin|apn|uprn|bbl|parcel)$|"
    "(?:parcel|property|house|home|object|listing) ?(?:id|ref)|parcel (?:no|number)",
    "房[源屋]编号",
)
says_address = _says(
    "address|addr|adresse|direccion|endereco|indirizzo|adres|адрес", "地址|住所|門牌"
)
says_row_number = _says(
    "^(?:|no|nr|sn|s no|row|row ?(?:num|number|names?)|index|idx|unnamed|column|index level|序号)$"
)
says_size = _says(
    "area|size|surface|superficie|flache|living|square|sqft|площадь", "flache|面[积積]|oppervlak"
)
says_area_unit = _says("m2|м2|sqm|qm|sqft|sq|sf|ft2|psf|psm|ppsf|ppsm|ppm2?", "平米|平方|坪")
_says_money = _says(
    "cost|value|valuation|worth|amount|deposit|down ?payment|tax|taxes|duty|fees?|commission|rent|"
    "mortgage|loan|payment|estimate|zestimate|assessed|appraisal|asking|psf|psm|ppsf|ppsm|ppm2?|"
    "per (?:sq\\w*|square|m2|sf|area)|prix|valeur|loyer|precio|valor|preco|aluguel|prezzo|valore|"
    "cena|fiyat|harga|hinta|цена|стоимость",
    "price|pre?is\\b|preis|prijs|wert\\b|miete|kosten|provision|anzahlung|[价價価税]|首付|月供|租金|金额",
)


def says_money(name: str) -> bool:
    return _says_money(name) or is_money(name)


def find_column(names: Sequence[str], wanted: str, option: str) -> int:
    """The place of the column that an option names."""
    keys = [fold(name) for name in names]
    if fold(wanted) in keys:
        return keys.index(fold(wanted))
    nearest = get_close_matches(fold(wanted)[:100], [key[:100] for key in keys], n=1)
    close = [name for name, key in zip(names, keys, strict=True) if key[:100] in nearest]
    remedy = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed(names)}."
    raise InputError(
        Problem(f"{option} names {quoted(wanted)}, which is no column. {remedy}", (option,))
    )


def find_target(names: Sequence[str], header: Sequence[str]) -> int:
    """The place of the price: an exact name, else the one that contains one, else y or target."""
    keys = [re.sub(r"[\s_.-]", "", fold(name)) for name in header]
    for found in (
        [i for i, key in enumerate(keys) if key in _PRICE_NAMES],
        [i for i, key in enumerate(keys) if any(name in key for name in _PRICE_NAMES)],
        [i for i, key in enumerate(keys) if key in ("y", "target")],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            cause = f"The price may be any of {listed([names[i] for i in found])}."
            break
    else:
        cause = "No column is named as a price."
    remedy = f"Name it with target=. The columns are {listed(names)}."
    raise InputError(Problem(f"{cause} {remedy}", ("target",)))


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:100])) + (" and more" if len(names) > 100 else "")
