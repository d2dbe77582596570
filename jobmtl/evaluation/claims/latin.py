"""Words in Latin script, for which there is no ipadic to ask: fillers, places and skills.

Names that are also everyday words (Reading, Mobile, Swift) are left out.
"""

import re

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

LATIN_WORD = re.compile(
    r"(?<![A-Za-zÀ-ɏ\d])[A-Za-z](?:[A-Za-zÀ-ɏ\d]|(?<=\d)\.(?=\d)|\.(?=js))*(?:\+\+|#)?"
)
# Headline shorthand that names nothing. "Go" and "IT" do name something.
FILLERS = {*ENGLISH_STOP_WORDS, "ok", "ng", "vs", "vol", "new", "get", "sr", "jr"} - {"go", "it"}
_PLACES = """
Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware, Florida, Georgia,
Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine, Maryland, Massachusetts,
Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada, New Hampshire, New Jersey,
New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma, Oregon, Pennsylvania,
Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont, Virginia, Washington,
Wisconsin, Wyoming, Atlanta, Austin, Boston, Bronx, Brooklyn, Chicago, Dallas, Denver, Detroit,
Houston, Los Angeles, Manhattan, Miami, Philadelphia, Queens, San Diego, San Francisco, Seattle,
Staten Island, Amsterdam, Bangalore, Berlin, Dubai, Dublin, Edinburgh, Hong Kong, London, Madrid,
Manchester, Melbourne, Montreal, Mumbai, Munich, Osaka, Paris, Seoul, Shanghai, Singapore, Sydney,
Tokyo, Toronto, Vancouver, Africa, Asia, Australia, Brazil, Canada, China, Europe, France, Germany,
India, Ireland, Italy, Japan, Mexico, Spain
"""
_SKILLS = """
android, angular, aws, azure, c, cobol, django, docker, excel, figma, golang, hadoop, html, java,
javascript, kotlin, kubernetes, linux, oracle, perl, photoshop, php, python, r, rails, react, ruby,
salesforce, sap, scala, sql, tableau, terraform, typescript, unix, vue
"""
PLACE = re.compile(rf"\b(?:{'|'.join(map(str.strip, _PLACES.split(',')))})\b", re.IGNORECASE)
SKILLS = frozenset(map(str.strip, _SKILLS.split(",")))
