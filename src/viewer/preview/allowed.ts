// What a preview may contain. With these attributes, no element here can run a script, navigate or load anything.
const names = (list: string) => new Set(list.trim().split(/\s+/));

export const VOID_ELEMENTS = names("area br col frame hr img input wbr");

export const ELEMENTS = names(`
  area frame frameset iframe map foreignObject
  a abbr acronym address article aside b bdi bdo big blockquote body br button caption center cite code col colgroup dd
  del details dfn dialog div dl dt em fieldset figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header hgroup
  hr html i img input ins kbd label legend li main mark marquee menu meter nav nobr ol optgroup option output p picture
  pre progress q rp rt ruby s samp search section select small span strike strong sub summary sup table tbody td
  textarea tfoot th thead time tr tt u ul var wbr
  circle clipPath defs ellipse feBlend feColorMatrix feComposite feDropShadow feFlood feGaussianBlur feMerge feMergeNode
  feOffset filter g image line linearGradient marker mask path pattern polygon polyline radialGradient rect stop svg
  symbol text textPath tspan use
  math mfrac mi mn mo mover mroot mrow mspace msqrt msub msubsup msup mtable mtd mtext mtr munder munderover semantics`);

/** Dropped with all that is in them. Any other unknown element gives way to its children. */
export const DROPPED = names(`
  annotation annotation-xml desc metadata noembed noframes script template title`);

/** A link to what each would play takes its place. */
export const PLAYERS = names("applet audio embed object video");

export const ATTRIBUTES = names(`
  coords frameborder marginheight marginwidth noresize scrolling shape usemap
  align alink alt bgcolor border cellpadding cellspacing checked class clear color cols colspan dir disabled display face
  for height hidden hspace id label lang link max min multiple name noshade nowrap open placeholder popover readonly
  reversed role rows rowspan scope selected size span start text title type valign value vlink vspace width
  clip-rule clipPathUnits cx cy d dominant-baseline dx dy fill-opacity fill-rule filterUnits flood-color flood-opacity
  font-family font-size font-style font-weight fx fy gradientTransform gradientUnits in in2 k1 k2 k3 k4 letter-spacing
  markerHeight markerUnits markerWidth maskUnits mode offset opacity operator orient overflow patternContentUnits
  patternTransform patternUnits points preserveAspectRatio r refX refY result rx ry spreadMethod stdDeviation stop-color
  stop-opacity stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit stroke-opacity
  stroke-width text-anchor textLength transform values viewBox visibility x x1 x2 y y1 y2`);

/** Their values are CSS, and may hold URLs. */
export const CSS_ATTRIBUTES = names("style clip-path fill filter marker-end marker-mid marker-start mask stroke");

export const CUSTOM_ELEMENT = /^[a-z][a-z\d]*-[a-z\d-]+$/;

/** The viewer's own attributes: where a link or a frame leads, the frame that a link is for, and a frame's `srcdoc`, percent-encoded. */
export const ADDRESS = "data-archived-address";
export const TARGET = "data-archived-target";
export const INLINE_PAGE = "data-archived-page";
