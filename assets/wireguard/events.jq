# Turns a watch of the Nodes' metadata into lines for watch-nodes.sh, and drops the events that change nothing of
# the kept Nodes ($kept), such as heartbeats:
#   version VERSION | change VERSION NAME JSON | read VERSION NAME JSON | error CODE MESSAGE
# `read` is a change for which the whole Node has to be read.
include "announcement";

def annotated: [.uid, .key, .endpoint, .announced];

# `read` is the announcement that the kept addresses answer to. It is null while they may be incomplete.
def remembered($read): {uid, announced, annotated: (annotated | tojson), read: $read};

def node_of_event:
  .object.metadata | {
    name,
    uid,
    key: .annotations[$ENV.KEY_ANNOTATION],
    endpoint: .annotations[$ENV.ENDPOINT_ANNOTATION],
    announced: .annotations[$ENV.ADDRESSES_ANNOTATION]
  };

def announces_news($held): .announced != null and .announced != $held.announced and .announced != $held.read;

def needs_reading($held): .name == $ENV.NODE_NAME or (.key != null and ($held.read == null or announces_news($held)));

# An agent announces only once its Node has a podCIDR. An announcement copied from an earlier Node shows nothing.
def own_announcement: .uid as $uid | if .announced // "" | contains($uid) then .announced else null end;

def error_line: "error \(.code // 0 | tostring | @uri) \(.message // "the answer is not a watch" | tostring | gsub("\\s"; " "))";

foreach inputs as $event (
  {known: ($kept[0] | map({(.name): remembered(if .podCidrs == [] then null else announcement end)}) | add)};
  $event.object.metadata.resourceVersion as $version
  | if $event.type == "ERROR" then .line = ($event.object | error_line)
    elif $version == null then .line = ($event | error_line)
    elif $event.type == "BOOKMARK" then .line = "version \($version)"
    else
      ($event | node_of_event) as $node
      | (.known[$node.name] | if .uid == $node.uid then . else null end) as $held
      | if $event.type == "DELETED" then
          .line = "change \($version) \($node.name) \({name: $node.name, deleted: true})" | del(.known[$node.name])
        elif $node | needs_reading($held) then
          .line = "read \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered(own_announcement))
        elif ($node | annotated | tojson) != $held.annotated then
          .line = "change \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered($held.read))
        else .line = null
        end
    end;
  .line // empty
)
