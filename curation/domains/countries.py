"""Built-in domains of the United Kingdom, Ireland, New Zealand, France, Germany and Spain.

A model wrote these lists, and docs/places.md says how far they were checked. They hold well-known domains, not all.
Each line is `place: hosts`. A place is written from the top down, and its last name may have several spellings.
"""

from collections.abc import Iterator
from itertools import product

SHARED = {"gob.es": "Spain", "gouv.fr": "France"}
"""National, except for a host beneath that a study gives to another government."""
EXACT = {"gov.uk": "United Kingdom", "govt.nz": "New Zealand"}
"""National portals. Councils have their sites beneath these, so each department is listed."""

_DOMAINS = {
    "United Kingdom": """
        : blog.gov.uk cafcass.gov.uk campaign.gov.uk companieshouse.gov.uk cps.gov.uk cqc.org.uk data.gov.uk dvla.gov.uk
        : dwp.gov.uk education.gov.uk electoralcommission.org.uk environment-agency.gov.uk fca.org.uk food.gov.uk
        : hmrc.gov.uk homeoffice.gov.uk hse.gov.uk ico.org.uk judiciary.uk justice.gov.uk legislation.gov.uk
        : metoffice.gov.uk mod.uk moneyhelper.org.uk nationalarchives.gov.uk ncsc.gov.uk nhs.uk nice.org.uk acas.org.uk
        : ofcom.org.uk ofgem.gov.uk ofsted.gov.uk ons.gov.uk parliament.uk police.uk service.gov.uk supremecourt.uk
        : thepensionsregulator.gov.uk
        England: england.nhs.uk
        Scotland: gov.scot mygov.scot nhs.scot nhs24.scot nhsinform.scot parliament.scot publichealthscotland.scot
        Scotland: revenue.scot saas.gov.uk scot.nhs.uk scotcourts.gov.uk scotland.police.uk sepa.org.uk
        Wales: gov.wales llyw.cymru naturalresources.wales nhs.wales senedd.cymru senedd.wales wales.nhs.uk
        Northern Ireland: communities-ni.gov.uk daera-ni.gov.uk economy-ni.gov.uk education-ni.gov.uk finance-ni.gov.uk
        Northern Ireland: health-ni.gov.uk hscni.net infrastructure-ni.gov.uk justice-ni.gov.uk niassembly.gov.uk
        Northern Ireland: nidirect.gov.uk nihe.gov.uk psni.police.uk
        England > London|Greater London: london.gov.uk met.police.uk tfl.gov.uk
        England > Brighton and Hove|Brighton: brighton-hove.gov.uk
        England > Hampshire: hants.gov.uk
        England > Kingston upon Hull|Hull: hull.gov.uk
        England > Newcastle upon Tyne|Newcastle: newcastle.gov.uk
        England > Nottingham: nottinghamcity.gov.uk
        England > Surrey: surreycc.gov.uk
        England > County Durham|Durham: durham.gov.uk
        Scotland > Aberdeen|Aberdeen City: aberdeencity.gov.uk
        Scotland > Dundee|Dundee City: dundeecity.gov.uk
        Scotland > Edinburgh|City of Edinburgh: edinburgh.gov.uk
        Scotland > Glasgow|Glasgow City: glasgow.gov.uk
        Wales > Cardiff|Caerdydd: cardiff.gov.uk
        Wales > Carmarthenshire: carmarthenshire.gov.wales
        Wales > Gwynedd: gwynedd.llyw.cymru
        Wales > Isle of Anglesey|Anglesey: anglesey.gov.uk anglesey.gov.wales
        Northern Ireland > Belfast|Belfast City: belfastcity.gov.uk""",
    "Ireland": """
        : ccpc.ie centralbank.ie citizensinformation.ie courts.ie cso.ie dataprotection.ie dfa.ie garda.ie gov.ie hse.ie
        : ireland.ie irishimmigration.ie irishstatutebook.ie mygovid.ie mywelfare.ie ndls.ie oireachtas.ie revenue.ie
        : rsa.ie rtb.ie seai.ie susi.ie tusla.ie welfare.ie workplacerelations.ie
        Leinster > Dublin > Dublin: dublincity.ie
        Leinster > Fingal: fingal.ie
        Leinster > South Dublin: sdcc.ie
        Leinster > Dún Laoghaire-Rathdown: dlrcoco.ie
        Leinster > Kildare: kildarecoco.ie
        Leinster > Meath: meath.ie
        Leinster > Wicklow: wicklow.ie
        Munster > Cork: corkcoco.ie
        Munster > Cork > Cork: corkcity.ie
        Munster > Kerry: kerrycoco.ie
        Munster > Limerick: limerick.ie
        Munster > Waterford: waterfordcouncil.ie
        Connacht > Galway: gaillimh.ie galway.ie
        Connacht > Galway > Galway: galwaycity.ie
        Connacht > Mayo: mayo.ie
        Ulster > Donegal: donegalcoco.ie""",
    "New Zealand": """
        : acc.co.nz beehive.govt.nz business.govt.nz consumerprotection.govt.nz corrections.govt.nz customs.govt.nz
        : dia.govt.nz doc.govt.nz education.govt.nz employment.govt.nz health.govt.nz health.nz immigration.govt.nz
        : ird.govt.nz justice.govt.nz kaingaora.govt.nz legislation.govt.nz mbie.govt.nz mpi.govt.nz msd.govt.nz
        : nzta.govt.nz parliament.nz passports.govt.nz pharmac.govt.nz police.govt.nz stats.govt.nz studylink.govt.nz
        : healthnz.govt.nz tenancy.govt.nz tewhatuora.govt.nz workandincome.govt.nz worksafe.govt.nz
        Auckland: at.govt.nz aucklandcouncil.govt.nz
        Auckland > Auckland: at.govt.nz aucklandcouncil.govt.nz
        Bay of Plenty: boprc.govt.nz
        Bay of Plenty > Tauranga: tauranga.govt.nz
        Canterbury: ecan.govt.nz
        Canterbury > Christchurch: ccc.govt.nz
        Hawke's Bay: hbrc.govt.nz
        Manawatū-Whanganui: horizons.govt.nz
        Northland: nrc.govt.nz
        Otago: orc.govt.nz
        Otago > Dunedin: dunedin.govt.nz
        Southland: es.govt.nz
        Taranaki: trc.govt.nz
        Waikato: waikatoregion.govt.nz
        Waikato > Hamilton: hamilton.govt.nz
        Wellington: gw.govt.nz
        Wellington > Wellington: wellington.govt.nz""",
    "France": """
        : ameli.fr assemblee-nationale.fr caf.fr cnil.fr elysee.fr francetravail.fr gouvernement.fr has-sante.fr
        : info-retraite.fr insee.fr justice.fr lassuranceretraite.fr msa.fr pole-emploi.fr sante.fr
        : santepubliquefrance.fr senat.fr service-public.fr urssaf.fr vie-publique.fr
        Auvergne-Rhône-Alpes: auvergnerhonealpes.fr
        Auvergne-Rhône-Alpes > Isère: isere.fr
        Auvergne-Rhône-Alpes > Rhône: rhone.fr
        Auvergne-Rhône-Alpes > Lyon: grandlyon.com lyon.fr
        Bourgogne-Franche-Comté: bourgognefranchecomte.fr
        Bretagne: bretagne.bzh
        Bretagne > Rennes: rennes.fr
        Centre-Val de Loire: centre-valdeloire.fr
        Corse: corse.fr isula.corsica
        Grand Est: grandest.fr
        Grand Est > Strasbourg: strasbourg.eu
        Hauts-de-France: hautsdefrance.fr
        Hauts-de-France > Nord: lenord.fr
        Hauts-de-France > Lille: lille.fr
        Île-de-France: iledefrance-mobilites.fr iledefrance.fr
        Île-de-France > Paris: paris.fr
        Normandie: normandie.fr
        Nouvelle-Aquitaine: nouvelle-aquitaine.fr
        Nouvelle-Aquitaine > Gironde: gironde.fr
        Nouvelle-Aquitaine > Bordeaux: bordeaux.fr
        Occitanie: laregion.fr
        Occitanie > Haute-Garonne: haute-garonne.fr
        Occitanie > Montpellier: montpellier.fr
        Occitanie > Toulouse: toulouse.fr
        Pays de la Loire: paysdelaloire.fr
        Pays de la Loire > Nantes: nantes.fr
        Provence-Alpes-Côte-d’Azur: maregionsud.fr
        Provence-Alpes-Côte-d’Azur > Bouches-du-Rhône: departement13.fr
        Provence-Alpes-Côte-d’Azur > Marseille: marseille.fr
        Provence-Alpes-Côte-d’Azur > Nice: nice.fr""",
    "Germany": """
        : arbeitsagentur.de auswaertiges-amt.de bafoeg.de bamf.de bmas.de bmfsfj.de bmj.de bund.de bundesnetzagentur.de
        : bundesfinanzministerium.de bundesgesundheitsministerium.de bundespolizei.de bundesrat.de bundesregierung.de
        : bundestag.de bzst.de destatis.de deutsche-rentenversicherung.de elster.de familienportal.de
        : gesetze-im-internet.de kba.de bmjv.de make-it-in-germany.com rki.de umweltbundesamt.de zoll.de
        Baden-Württemberg: baden-wuerttemberg.de service-bw.de
        Baden-Württemberg > Stuttgart: stuttgart.de
        Bayern: bayern.de bayernportal.de
        Bayern > München|Munich|Muenchen: muenchen.de
        Bayern > Nürnberg|Nuremberg|Nuernberg: nuernberg.de
        Berlin: berlin.de
        Berlin > Berlin: berlin.de
        Brandenburg: brandenburg.de
        Bremen: bremen.de
        Bremen > Bremen: bremen.de
        Hamburg: hamburg.de
        Hamburg > Hamburg: hamburg.de
        Hessen: hessen.de
        Hessen > Frankfurt am Main|Frankfurt: frankfurt.de
        Mecklenburg-Vorpommern: mv-serviceportal.de regierung-mv.de
        Niedersachsen: niedersachsen.de
        Niedersachsen > Hannover|Hanover: hannover.de
        Nordrhein-Westfalen: land.nrw nrw.de polizei.nrw
        Nordrhein-Westfalen > Dortmund: dortmund.de
        Nordrhein-Westfalen > Düsseldorf|Duesseldorf: duesseldorf.de
        Nordrhein-Westfalen > Essen: essen.de
        Nordrhein-Westfalen > Köln|Cologne|Koeln: stadt-koeln.de
        Rheinland-Pfalz: rlp.de
        Saarland: saarland.de
        Sachsen: sachsen.de
        Sachsen > Dresden: dresden.de
        Sachsen > Leipzig: leipzig.de
        Sachsen-Anhalt: sachsen-anhalt.de
        Schleswig-Holstein: schleswig-holstein.de
        Thüringen: thueringen.de""",
    "Spain": """
        : aepd.es agenciatributaria.es boe.es congreso.es dgt.es guardiacivil.es imserso.es ine.es poderjudicial.es
        : policia.es seg-social.es senado.es sepe.es
        Andalucía: juntadeandalucia.es
        Andalucía > Málaga > Málaga: malaga.eu
        Andalucía > Sevilla > Sevilla|Seville: sevilla.org
        Aragón: aragon.es
        Aragón > Zaragoza > Zaragoza: zaragoza.es
        Canarias: gobiernodecanarias.org
        Cantabria: cantabria.es
        Castilla y León: jcyl.es
        Castilla-La Mancha: castillalamancha.es jccm.es
        Catalunya: gencat.cat
        Catalunya > Barcelona: diba.cat
        Catalunya > Barcelona > Barcelona: barcelona.cat
        Ceuta: ceuta.es
        Comunidad Foral de Navarra: navarra.es
        Comunidad Valenciana: gva.es
        Comunidad Valenciana > Valencia > Valencia: valencia.es
        Comunidad de Madrid: comunidad.madrid madrid.org
        Comunidad de Madrid > Madrid: madrid.es
        Extremadura: juntaex.es
        Galicia: sergas.es sergas.gal xunta.es xunta.gal
        Illes Balears: caib.es
        La Rioja: larioja.org
        Melilla: melilla.es
        País Vasco: euskadi.eus
        País Vasco > Bilbao: bilbao.eus
        Principado de Asturias: asturias.es
        Región de Murcia: carm.es""",
}

# Councils whose domain is their name under gov.uk.
_UK_COUNCILS = {
    "England": """Barnet, Birmingham, Bolton, Bradford, Brent, Bristol, Bromley, Buckinghamshire, Cambridge,
        Cambridgeshire, Camden, Canterbury, Cheshire East, Cornwall, Coventry, Croydon, Derby, Derbyshire, Devon,
        Doncaster, Dover, Ealing, East Sussex, Enfield, Essex, Exeter, Gloucestershire, Hackney, Haringey,
        Hertfordshire, Islington, Kent, Kirklees, Lambeth, Lancashire, Leeds, Leicester, Leicestershire, Lewisham,
        Lincolnshire, Liverpool, Maidstone, Manchester, Medway, Newham, Norfolk, Northumberland, Norwich,
        Nottinghamshire, Oxford, Oxfordshire, Plymouth, Portsmouth, Reading, Salford, Sheffield, Shropshire, Somerset,
        Southampton, Southwark, Staffordshire, Suffolk, Sunderland, Tower Hamlets, Wakefield, Wandsworth, Warwickshire,
        West Sussex, Westminster, Wigan, Wiltshire, Wirral, Wolverhampton, Worcestershire, York""",
    "Scotland": "Aberdeenshire, Falkirk, Fife, Highland, North Lanarkshire, Renfrewshire, South Lanarkshire, Stirling",
    "Wales": "Caerphilly, Flintshire, Newport, Pembrokeshire, Powys, Swansea, Wrexham",
}


def listed_domains() -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each host, with its government's names from the country down."""
    for country, lines in _DOMAINS.items():
        for line in lines.strip().splitlines():
            place, hosts = line.strip().split(":")
            spellings = [name.split("|") for name in place.split(" > ") if name]
            yield from product(hosts.split(), product([country], *spellings))
    for nation, councils in _UK_COUNCILS.items():
        for council in map(str.strip, councils.split(",")):
            yield f"{council.lower().replace(' ', '')}.gov.uk", ("United Kingdom", nation, council)
