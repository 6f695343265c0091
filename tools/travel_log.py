#!/usr/bin/env python3
"""Write an invented travel log in the layout of AI-Hub's: its folders, file names and columns.

The towns are real. The travellers, places and addresses are not. See docs/travel-log.md.
"""

import argparse
import csv
import datetime
import math
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

Row = dict[str, object]

VISIT_COLUMNS = """VISIT_AREA_ID TRAVEL_ID VISIT_ORDER VISIT_AREA_NM VISIT_START_YMD VISIT_END_YMD
    ROAD_NM_ADDR LOTNO_ADDR X_COORD Y_COORD ROAD_NM_CD LOTNO_CD POI_ID POI_NM RESIDENCE_TIME_MIN
    VISIT_AREA_TYPE_CD REVISIT_YN VISIT_CHC_REASON_CD LODGING_TYPE_CD DGSTFN REVISIT_INTENTION
    RCMDTN_INTENTION SGG_CD"""
TRIP_COLUMNS = """TRAVEL_ID TRAVEL_NM TRAVELER_ID TRAVEL_PURPOSE TRAVEL_START_YMD TRAVEL_END_YMD
    MVMN_NM TRAVEL_PERSONA TRAVEL_MISSION TRAVEL_MISSION_CHECK"""
TRAVELLER_COLUMNS = """TRAVELER_ID RESIDENCE_SGG_CD GENDER AGE_GRP EDU_NM EDU_FNSH_SE MARR_STTS
    FAMILY_MEMB JOB_NM JOB_ETC INCOME HOUSE_INCOME TRAVEL_TERM TRAVEL_NUM TRAVEL_LIKE_SIDO_1
    TRAVEL_LIKE_SGG_1 TRAVEL_LIKE_SIDO_2 TRAVEL_LIKE_SGG_2 TRAVEL_LIKE_SIDO_3 TRAVEL_LIKE_SGG_3
    TRAVEL_STYL_1 TRAVEL_STYL_2 TRAVEL_STYL_3 TRAVEL_STYL_4 TRAVEL_STYL_5 TRAVEL_STYL_6
    TRAVEL_STYL_7 TRAVEL_STYL_8 TRAVEL_STATUS_RESIDENCE TRAVEL_STATUS_DESTINATION
    TRAVEL_STATUS_ACCOMPANY TRAVEL_STATUS_YMD TRAVEL_MOTIVE_1 TRAVEL_MOTIVE_2 TRAVEL_MOTIVE_3
    TRAVEL_COMPANIONS_NUM"""
TABLES = {
    "tn_visit_area_info_방문지정보": VISIT_COLUMNS,
    "tn_travel_여행": TRIP_COLUMNS,
    "tn_traveller_master_여행객 Master": TRAVELLER_COLUMNS,
}
VISITS, TRIPS, TRAVELLERS = TABLES

# Each region's towns, the most visited first: name, latitude, longitude.
REGIONS = {
    "수도권": "서울 37.57 126.98, 수원 37.28 127.01, 인천 37.46 126.71, 가평 37.83 127.51,"
    "파주 37.76 126.78, 용인 37.24 127.18, 양평 37.49 127.49, 포천 37.89 127.20",
    "동부권": "부산 35.18 129.06, 강릉 37.74 128.87, 경주 35.84 129.21, 속초 38.19 128.54,"
    "대구 35.87 128.60, 춘천 37.87 127.74, 안동 36.57 128.73, 진주 35.18 128.11",
    "서부권": "전주 35.82 127.15, 대전 36.35 127.38, 순천 34.95 127.49, 광주 35.16 126.85,"
    "공주 36.45 127.12, 단양 36.98 128.37, 담양 35.32 126.99, 부여 36.28 126.91",
    "제주도 및 도서지역": "제주 33.46 126.54, 서귀포 33.29 126.56, 애월 33.42 126.37,"
    "성산 33.42 126.86, 중문 33.29 126.42, 한림 33.37 126.29, 구좌 33.49 126.79, 강화 37.71 126.45",
}
DISTRICTS = 6  # in a town
SYLLABLES = "가나다라마바사자차카타하고노도로모보소오조초구누두루무부수우주솔별달꽃봄숲돌샘빛늘"


class Kind(NamedTuple):
    """A type of place. The last four say how much more it draws such people, as logarithms."""

    code: int
    share: float
    endings: str
    minutes: int
    variety: float  # how readily a visit is to a place that nobody has been to
    older: float
    women: float
    party: float
    family: float


KINDS = [
    Kind(1, 274, "계곡 폭포 수목원 호수", 70, 0.5, 0.4, 0, 0, 0),
    Kind(2, 225, "서원 산성 고택 사지", 60, 0.5, 0.5, -0.1, -0.2, 0),
    Kind(3, 103, "박물관 미술관 극장", 90, 0.6, -0.1, 0.3, -0.4, 0.3),
    Kind(4, 247, "시장 거리 상가", 70, 0.6, -0.2, 0.1, 0, -0.1),
    Kind(5, 28, "썰매장 골프장 카약장", 130, 0.9, -0.2, -0.5, 0.4, 0),
    Kind(6, 51, "랜드 동물원 워터파크", 180, 0.3, -0.5, 0, 0.4, 0.9),
    Kind(7, 85, "둘레길 산책로", 60, 0.7, 0.5, 0, -0.5, -0.3),
    Kind(8, 37, "축제 문화제", 110, 0.4, 0, 0.1, 0.3, 0.1),
    Kind(10, 135, "상회 책방 마트", 35, 1.4, -0.2, 0.3, -0.1, 0),
    Kind(11, 840, "식당 카페 국수 제과 횟집", 60, 1.4, -0.2, 0.1, 0.1, -0.1),
    Kind(12, 45, "쉼터 광장", 45, 1.4, 0, 0, 0, 0),
    Kind(13, 110, "공방 목장 체험장", 90, 0.9, -0.1, 0.2, 0.3, 0.7),
]


class Spot(NamedTuple):
    town: str
    latitude: float
    longitude: float


@dataclass
class Person:
    age: int
    woman: bool
    household: int
    companions: int
    taste: float  # an angle: places at a like angle please them
    generosity: float


@dataclass
class Place:
    name: str
    kind: Kind
    spot: Spot
    address: Row
    district: int
    founder: Person  # a place draws people like its first visitor
    quality: float
    visits: int = 0


def towns_of(region: str) -> list[Spot]:
    listed = (town.split() for town in REGIONS[region].split(","))
    return [Spot(name, float(north), float(east)) for name, north, east in listed]


def likeness(one: Person, other: Person) -> float:
    """From 0 to 1."""
    apart = abs(one.age - other.age) / 40 + abs(
        math.log1p(one.companions / 2) - math.log1p(other.companions / 2)
    )
    return math.exp(-apart - 0.6 * (1 - math.cos(one.taste - other.taste)))


class Country:
    """Places come into being as they are first visited, and the visited draw more visits."""

    def __init__(self, draws: random.Random, visits: int, places: int) -> None:
        self.draws = draws
        self.visits = visits
        self.visits_left = visits
        self.places_left = places
        self.names: set[str] = set()
        self.visited: dict[tuple[str, int], list[Place]] = defaultdict(list)  # once for each visit
        self.chains: list[Place] = []

    def word(self, length: int) -> str:
        return "".join(self.draws.choices(SYLLABLES, k=length))

    def near(self, spot: Spot, degrees: float) -> Spot:
        north, east = self.draws.gauss(0, degrees), self.draws.gauss(0, degrees)
        return Spot(spot.town, spot.latitude + north, spot.longitude + east)

    def address(self, spot: Spot) -> Row:
        number = self.draws.randrange
        return {
            "ROAD_NM_ADDR": f"{spot.town} {self.word(3)}로{number(1, 99)}길 {number(1, 400)}",
            "LOTNO_ADDR": f"{spot.town} {self.word(3)}동 {number(1, 999)}-{number(1, 40)}",
            "X_COORD": f"{spot.longitude:.7f}",
            "Y_COORD": f"{spot.latitude:.7f}",
        }

    def new_name(self, kind: Kind) -> str:
        name, length = "", 2
        while not name or name in self.names:
            name = f"{self.word(length)} {self.draws.choice(kind.endings.split())}"
            length += 1
        self.names.add(name)
        self.places_left -= 1
        return name

    def found(self, town: Spot, district: int, kind: Kind, person: Person) -> Place:
        angle = 2 * math.pi * district / DISTRICTS
        north, east = 0.02 * math.sin(angle), 0.025 * math.cos(angle)
        spot = self.near(Spot(town.town, town.latitude + north, town.longitude + east), 0.006)
        address = self.address(spot)
        if self.draws.random() < 0.07:
            address |= {"X_COORD": "", "Y_COORD": ""}
        else:
            address["POI_ID"] = f"POI{self.draws.randrange(10**14):014d}"
        # A branch of a chain has the name of a place in another town.
        branch = self.chains and kind.code == 11 and self.draws.random() < 0.02
        branch = branch and self.places_left < self.visits_left
        name = self.draws.choice(self.chains).name if branch else self.new_name(kind)
        place = Place(name, kind, spot, address, district, person, self.draws.gauss(0, 0.4))
        if kind.code == 11 and len(self.chains) < 20:
            self.chains.append(place)
        return place

    def is_time_for_new(self, kind: Kind) -> bool:
        """New places get rarer, as in a Pitman-Yor process, and run out with the visits."""
        done = (self.visits - self.visits_left + 1) / (self.visits + 1)
        pace = 0.75 * done**-0.25 * (1 - done) / (1 - done**0.75)
        chance = kind.variety * pace * self.places_left / self.visits_left
        return self.places_left >= self.visits_left or self.draws.random() < chance

    def choose(self, known: list[Place], district: int, person: Person, been: list[Place]) -> Place:
        for _ in range(40):
            place = self.draws.choice(known)
            pull = (1 - 0.75 / place.visits) * likeness(person, place.founder)
            pull *= 1 if place.district == district else 0.3
            pull *= 0.02 if any(place is other for other in been) else 1
            if self.draws.random() < pull:
                break
        return place

    def visit(self, town: Spot, kind: Kind, person: Person, been: list[Place]) -> Place:
        stays = been and self.draws.random() < 0.7
        district = been[-1].district if stays else self.draws.randrange(DISTRICTS)
        known = self.visited[town.town, kind.code]
        if self.places_left > 0 and (not known or self.is_time_for_new(kind)):
            place = self.found(town, district, kind, person)
        else:
            choices = known or been or max(self.visited.values(), key=len)
            place = self.choose(choices, district, person, been)
        place.visits += 1
        self.visited[place.spot.town, place.kind.code].append(place)
        self.visits_left -= 1
        return place


def invent_person(draws: random.Random) -> Person:
    age = draws.choices([20, 30, 40, 50, 60], [34, 35, 17, 10, 4])[0]
    household = draws.choices(
        range(1, 7), [30, 15, 22, 26, 6, 1] if age < 40 else [10, 20, 27, 34, 7, 2]
    )[0]
    companions = draws.choices([0, 1, household - 1, draws.randint(2, 8)], [20, 42, 28, 10])[0]
    taste = draws.uniform(0, 2 * math.pi)
    return Person(age, draws.random() < 0.6, household, companions, taste, draws.gauss(0, 0.4))


def appetite(person: Person, kind: Kind) -> float:
    family = 30 <= person.age <= 40 and person.household >= 3 and person.companions >= 2
    return kind.share * math.exp(
        kind.older * (person.age - 35) / 12
        + kind.women * (person.woman - 0.6) * 2
        + kind.party * (math.log1p(person.companions) - 0.8) * 2
        + kind.family * family
        + 0.5 * math.cos(person.taste + kind.code)
    )


def opinions(draws: random.Random, mean: float) -> Row:
    felt = mean + draws.gauss(0, 0.5)
    offsets = {"DGSTFN": 0, "REVISIT_INTENTION": -0.3, "RCMDTN_INTENTION": -0.1}
    row: Row = {
        name: max(1, min(5, round(felt + offset + draws.gauss(0, 0.35))))
        for name, offset in offsets.items()
        if draws.random() > 0.01
    }
    return row | {"REVISIT_YN": draws.choice("NNNY"), "VISIT_CHC_REASON_CD": draws.randint(1, 11)}


def outing(country: Country, town: Spot, person: Person, count: int) -> list[Row]:
    """The visits that can be recommended."""
    draws = country.draws
    been: list[Place] = []
    rows = []
    for kind in draws.choices(KINDS, [appetite(person, kind) for kind in KINDS], k=count):
        place = country.visit(town, kind, person, been)
        been.append(place)
        mean = 4 + place.quality + person.generosity + 0.7 * likeness(person, place.founder)
        row = place.address | opinions(draws, mean)
        row |= {"VISIT_AREA_NM": place.name, "VISIT_AREA_TYPE_CD": place.kind.code}
        row["POI_NM"] = place.name if "POI_ID" in row else ""
        if draws.random() > 0.01:
            stay = round(place.kind.minutes * draws.lognormvariate(0, 0.5) / 30)
            row["RESIDENCE_TIME_MIN"] = min(30 * stay, 1440)
        if draws.random() < 0.03:
            row |= {"X_COORD": "", "Y_COORD": "", "ROAD_NM_ADDR": " "}
        rows.append(row)
    return rows


def stop(country: Country, town: Spot, code: object, names: list[str]) -> Row:
    """A visit that cannot be recommended. As in real logs, some are named by their address."""
    row = country.address(country.near(town, 0.03))
    name = country.draws.choice(names).format(word=country.word(3), road=row["ROAD_NM_ADDR"])
    return row | {"VISIT_AREA_NM": name, "VISIT_AREA_TYPE_CD": code, "RESIDENCE_TIME_MIN": 30}


def journey(country: Country, town: Spot, home_town: Spot, rows: list[Row]) -> list[Row]:
    """The outing, with the stops on the way, from home and back."""
    draws = country.draws
    for chance, code, names in [
        (0.7, 9, ["{word}역", "{word} 터미널", "{word} 휴게소"]),
        (0.7, 24, ["숙소", "{word} 호텔", "{word} 펜션", "{word} 민박"]),
        (0.25, 22, ["친구/친지집", "친척집", "{word} 이모네", "{road}"]),
        (0.07, 23, ["사무실", "{word} 본사", "{road}"]),
        (0.03, 12, ["{word} 아파트 101동", "{word} 오피스텔", "집"]),  # homes of the wrong type
        (0.005, draws.choice(["", 99]), ["{road}"]),
    ]:
        if draws.random() < chance:
            row = stop(country, town, code, names)
            row |= opinions(draws, 4) if code in (9, 12, 24) else {}
            row |= {"LODGING_TYPE_CD": draws.randint(1, 12)} if code == 24 else {}
            rows.insert(draws.randint(0, len(rows)), row)
    home = stop(country, home_town, 21, ["집", "집", "집", "우리집", "{word} 빌라", "{road}"])
    return [home | {"RESIDENCE_TIME_MIN": ""}, *rows, home]


def describe(draws: random.Random, person: Person) -> Row:
    limits = {"EDU_NM": 8, "EDU_FNSH_SE": 5, "MARR_STTS": 5, "JOB_NM": 13, "INCOME": 12}
    limits |= {"HOUSE_INCOME": 12, "TRAVEL_TERM": 4, "TRAVEL_NUM": 5, "TRAVEL_MOTIVE_1": 10}
    limits |= {f"TRAVEL_STYL_{number}": 7 for number in range(1, 9)}
    row: Row = {name: draws.randint(1, most) for name, most in limits.items()}
    return row | {
        "RESIDENCE_SGG_CD": draws.choice([11, 26, 28, 41]),
        "GENDER": "여" if person.woman else "남",
        "AGE_GRP": person.age,
        "FAMILY_MEMB": person.household,
        "TRAVEL_STATUS_ACCOMPANY": "동반 여행" if person.companions else "나홀로 여행",
        "TRAVEL_COMPANIONS_NUM": person.companions,
    }


def travel(country: Country, region: str, identity: str, count: int) -> dict[str, list[Row]]:
    """One traveller's rows in each table."""
    draws = country.draws
    person = invent_person(draws)
    towns = towns_of(region)
    # The young crowd into the best known towns.
    town = draws.choices(towns, [(at + 1) ** (person.age / 80 - 1.3) for at in range(8)])[0]
    home_town = draws.choice(towns_of(draws.choice(list(REGIONS)[:3])))
    rows = journey(country, town, home_town, outing(country, town, person, count))
    start = datetime.date(2022, 8, 1) + datetime.timedelta(draws.randrange(100))
    trip = f"{identity[0]}_{identity}"
    for at, row in enumerate(rows):
        day = start + datetime.timedelta(at // 6)
        row |= {"VISIT_AREA_ID": f"{day:%y%m%d}{at % 6 + 1:04d}", "TRAVEL_ID": trip}
        row |= {"VISIT_ORDER": at + 1, "VISIT_START_YMD": day, "VISIT_END_YMD": day}
    about: Row = {"TRAVEL_ID": trip, "TRAVEL_NM": identity.upper(), "TRAVELER_ID": identity}
    about |= {"TRAVEL_START_YMD": start, "TRAVEL_END_YMD": day, "MVMN_NM": "자가용"}
    about |= {"TRAVEL_PURPOSE": f"{draws.randint(1, 9)};{draws.randint(21, 28)};"}
    traveller = describe(draws, person) | {"TRAVELER_ID": identity}
    traveller |= {"TRAVEL_STATUS_RESIDENCE": home_town.town, "TRAVEL_STATUS_YMD": f"{start}~{day}"}
    traveller |= {"TRAVEL_STATUS_DESTINATION": town.town}
    return {VISITS: rows, TRIPS: [about], TRAVELLERS: [traveller]}


def write_table(path: Path, columns: str, rows: list[Row], encoding: str, line_end: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, columns.split(), lineterminator=line_end)
        writer.writeheader()
        writer.writerows(rows)


def generate(asked: argparse.Namespace) -> None:
    draws = random.Random(asked.seed)
    country = Country(draws, asked.visits, asked.places)
    counts = [1] * asked.travellers
    zeal = [draws.gammavariate(4, 1) for _ in counts]
    for number in draws.choices(range(len(counts)), zeal, k=asked.visits - len(counts)):
        counts[number] += 1
    files: dict[tuple[int, str, str], list[Row]] = defaultdict(list)
    for number, count in enumerate(counts):
        region, turn = number % asked.regions, number // asked.regions
        part = "VL_csv" if turn % 9 == 1 else "TL_csv"
        identity = f"{'abcd'[region]}{turn:06d}"
        for table, rows in travel(country, list(REGIONS)[region], identity, count).items():
            files[region, part, table] += rows
        if number % 500 == 99:  # visits whose traveller is in no table
            files[region, part, VISITS] += [
                row | {"TRAVEL_ID": f"z_z{number:06d}"} for row in files[region, part, VISITS][-3:]
            ]
    for (region, part, table), rows in files.items():
        rows += draws.sample(rows, len(rows) // 200)
        draws.shuffle(rows)
        path = asked.folder / list(REGIONS)[region] / part / f"{table}_{'ABCD'[region]}.csv"
        from_windows = asked.cp949 and (region, table) == (0, VISITS)
        form = ("cp949", "\r\n") if from_windows else ("utf-8", "\n")
        write_table(path, TABLES[table], rows, *form)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write; it must be new or empty")
    parser.add_argument("--travellers", type=int, default=2000, help="the paper has 16000")
    parser.add_argument("--visits", type=int, help="that can be recommended; 6.75 a traveller")
    parser.add_argument("--places", type=int, help="distinct names among them; 41 to 108 visits")
    parser.add_argument("--regions", type=int, default=4, choices=range(1, 5))
    parser.add_argument("--cp949", action="store_true", help="save the visits of A as Windows does")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    if asked.visits is None:
        asked.visits = asked.travellers * 27 // 4
    if asked.places is None:
        asked.places = max(1, asked.visits * 41 // 108)
    if not (1 <= asked.travellers <= asked.visits and 1 <= asked.places <= asked.visits):
        parser.error("give at least one traveller and one place, and no more of either than visits")
    try:
        if asked.folder.exists() and any(asked.folder.iterdir()):
            parser.error(f"{asked.folder} is not empty; invented files must not mix with others")
        generate(asked)
    except OSError as error:
        parser.error(str(error))
    print(
        f"{asked.folder}: invented data, not real: {asked.travellers:,} travellers, "
        f"{asked.visits:,} visits, {asked.places:,} places"
    )


if __name__ == "__main__":
    main()
