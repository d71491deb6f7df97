"""Services that a refusal may ask for, under the family that is plainly the nearest to each."""

_BY_FAMILY = {
    "streets": ("guardrails", "crosswalks", "roundabouts", "potholes", "curbs"),
    "sanitation": ("compost", "recycling", "dumpsters", "landfills"),
    "lighting": ("floodlights", "spotlights"),
    "graffiti": ("murals", "flyposting", "stencils"),
    "animals": ("coyotes", "raccoons"),
    "noise": ("loudspeakers", "sirens"),
    "parks": ("playgrounds", "picnic grounds"),
    "trees": ("stumps", "saplings"),
    "water": ("hydrants", "reservoirs"),
}
NEAREST = {category: family for family, categories in _BY_FAMILY.items() for category in categories}
